#pragma once

#include <gumbo.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace serene {

// Gumbo is slow over each character, though a run of plain words or an attribute's long value can
// change no tree. So it is given a short mark for each run, and the text is put back afterwards.
class TextRuns {
 public:
  std::string with_marks(std::string_view html);

  // The tree's texts then point into this object. Gives false, and the tree is of no use, unless
  // each run has turned up once, as text or between quotes.
  bool put_back(GumboNode& root);

 private:
  void append_text(std::string& html, std::string_view text);
  void append_tag(std::string& html, std::string_view tag);
  void append_marked(std::string& html, std::string_view text, std::string_view run);
  bool put_back(const char*& text, std::string_view endings);

  std::vector<std::string> runs_;
  std::deque<std::string> texts_;
};

}  // namespace serene
