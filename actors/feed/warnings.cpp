#include "actors/feed/warnings.hpp"

#include <fmt/format.h>

#include "formats/date.hpp"

namespace serene {

std::vector<std::string> warnings_of(const FeedRecord& feed, Time now) {
  auto warnings = feed.document_warnings;
  if (feed.replacements >= 3) {
    warnings.push_back(fmt::format(
        "the feed has replaced all its entries in each of its last {} documents, so they "
        "may be duplicates, or others may have been missed",
        feed.replacements));
  }
  if (const auto modified = parse_date(feed.validators.last_modified); modified > now + 1h) {
    warnings.push_back(
        fmt::format("its Last-Modified is in the future ({}), so the server may answer 304 "
                    "although the feed has changed",
                    to_rfc3339(*modified)));
  }
  return warnings;
}

}  // namespace serene
