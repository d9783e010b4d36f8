#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace serene {

// Splits with sh's quoting, but expands nothing, so a URL's ? & and # need no quotes. A line that
// starts with # has no words. Throws Failure (usage) for an open quote.
std::vector<std::string> split_words(std::string_view line);

struct Completion {
  std::string typed;               // the start of the word at the cursor
  std::vector<std::string> words;  // that start so
  bool file = false;               // a file's name belongs here
};

// `line` ends at the cursor. Also offers the URLs and hosts in `recent` where one belongs.
Completion complete(std::string_view line, const std::vector<std::string>& recent = {});

}  // namespace serene
