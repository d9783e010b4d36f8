#pragma once

#include <string>
#include <string_view>

namespace serene {

// Says, while a page arrives, when its og:image tag has passed and the rest need not be read (R12).
// It runs in the node itself, so it is a few searches and no HTML parser. When unsure it reads on.
class PageScanner {
 public:
  bool has_passed_image(std::string_view piece);

 private:
  std::string unread_;        // the start of a tag that the last piece cut in two
  std::string_view awaited_;  // what ends the comment or script that the page is in
};

}  // namespace serene
