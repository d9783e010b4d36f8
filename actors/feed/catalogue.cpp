#include "actors/feed/catalogue.hpp"

#include <fmt/core.h>

namespace serene {

Checked assess_for_catalogue(const FeedSummary& document, const Outcome& outcome, Time now) {
  Checked checked{document.format, document.title, document.items, document.warnings};
  const auto warn_if = [&](bool condition, std::string_view warning) {
    if (condition) checked.warnings.emplace_back(warning);
  };
  const auto& newest = document.newest;
  const auto& response = *outcome.response;
  const auto& redirects = outcome.redirects;

  warn_if(document.title.empty(), "the feed has no title");
  warn_if(!newest && document.items > 0, "no entry has a date");
  warn_if(newest && *newest + 365 * one_day < now,
          "the newest entry is from " + to_rfc3339(newest.value_or(now)));
  warn_if(
      response.header("ETag").empty() && response.header("Last-Modified").empty(),
      "the server sends neither ETag nor Last-Modified, so every poll downloads the whole feed");
  warn_if(outcome.redirected(),
          fmt::format("it redirects {} to {}", redirects.permanent ? "for good" : "for now",
                      redirects.url));
  return checked;
}

}  // namespace serene
