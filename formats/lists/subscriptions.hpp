#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "util/error.hpp"

namespace serene {

struct ListedUrl {
  std::size_t line = 0;  // from 1
  std::string text;      // a URL or a JSON object, as written and yet to be judged
  std::string title;
  std::string folder;      // OPML's, joined by slashes
  bool ambiguous = false;  // words follow the URL, which may be a part of it or tags
};

// Whether a list in UTF-8 is to be read as OPML.
bool is_opml(std::string_view text);

// OPML, or one URL or JSON object a line, whichever the content is. Repeats are kept. Fails with
// bad_file.
Result<std::vector<ListedUrl>> parse_subscriptions(std::string_view bytes);
Result<std::vector<ListedUrl>> parse_opml(std::string_view bytes);

// An OPML file is the start, any number of outlines, and the end. Each ends with a line break.
std::string opml_start();
std::string opml_outline(std::string_view url, std::string_view title, std::string_view site_url);
std::string opml_end();

}  // namespace serene
