#pragma once

#include <optional>

#include "actors/host/outcome.hpp"
#include "base/settings.hpp"
#include "formats/feed.hpp"
#include "storage/store.hpp"

// From the outcome of a feed's fetch to the one write that records it.
namespace serene {

// What a response held: a document, or nothing if it is the one that `known` already describes.
using Reading = Result<std::optional<ParsedFeed>>;

Reading read_feed(const Outcome& outcome, const FeedRecord& known, Time now, Time wall_clock);

struct Poll {
  const Store& store;
  const FetchSettings& settings;
  const Url& url;
  const Outcome& outcome;
  const Reading& reading;
  bool first_add = false;
  Time now;
  Time wall_clock;
};

struct Conclusion {
  // Entries, seen keys, image lookups, validators and the next job, all or nothing (R7).
  Change change;
  std::size_t entries = 0;  // new or updated
};

Conclusion conclude(const Poll& poll, const FeedRecord& before);

}  // namespace serene
