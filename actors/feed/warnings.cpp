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
  if (feed.move && feed.move->failed_at != Time{}) {
    warnings.push_back(fmt::format("the feed says that it has moved to {}, which did not serve it",
                                   feed.move->url));
  }
  return warnings;
}

}  // namespace serene
