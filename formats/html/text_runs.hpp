#pragma once

#include <gumbo.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace serene {

// Gumbo takes each character of text through its whole tree builder, though a run of plain words
// can change no tree. So it is given a short mark for each run, and the words are put back
// afterwards.
class TextRuns {
 public:
  std::string with_marks(std::string_view html);

  // The tree's texts then point into this object. Gives false, and the tree is of no use, if some
  // run has turned out not to be text.
  bool put_back(GumboNode& root);

 private:
  void append_marked(std::string& html, std::string_view text);
  void put_back(const char*& text);

  std::vector<std::string> runs_;
  std::deque<std::string> texts_;
};

}  // namespace serene
