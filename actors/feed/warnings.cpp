#include "actors/feed/warnings.hpp"

#include <fmt/format.h>

namespace serene {

std::vector<std::string> warnings_of(const FeedRecord& feed) {
  auto warnings = feed.document_warnings;
  if (feed.replacements >= 3) {
    warnings.push_back(fmt::format(
        "the feed has replaced all its entries in each of its last {} documents, so they "
        "may be duplicates, or others may have been missed",
        feed.replacements));
  }
  return warnings;
}

}  // namespace serene
