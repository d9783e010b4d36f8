#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "formats/feed/feed.hpp"
#include "formats/identity/seen.hpp"
#include "util/time.hpp"

// Decides which items of a feed are entries seen before, however the publisher treats its GUIDs.
namespace serene {

// The poll that brought a document.
struct PollTime {
  Time now;
  std::optional<Time> previous;  // the feed's last successful poll
  std::uint32_t number = 0;      // among those
  SERENE_FIELDS(now, previous, number)
};

// How an item's date differs from its entry's.
enum class Redating : std::uint8_t {
  none,       // or in a way that means nothing, as when every item gets the time of the request
  bumped,     // to the top of the feed
  corrected,  // in any other way
};

struct ItemMatch {
  std::size_t item = 0;  // an index into ParsedFeed::items
  bool is_new = false;
  // It is stored as it is, so it need not be sanitised.
  bool unchanged = false;
  // It is no news even if it is new: one of an archive, or dated among the forgotten entries.
  bool backfill = false;
  std::string cause;  // of its being new, or of its edit by an older release's rule
  Redating redating = Redating::none;
  bool new_query_for_all = false;  // of its link, and of most others
};

struct EntryMatches {
  Seen seen;
  // One for each distinct item, in document order, as the first of `seen.entries` are.
  std::vector<ItemMatch> by_item;
  // The keys that the previous document listed and this does not.
  std::vector<std::string> delisted;
  std::optional<Time> oldest_known;  // the date of the oldest item among an import's `known_ids`
};

// Pure, and linear in the size of its input. The entries' revisions are left to `note_version`.
EntryMatches match_entries(const Seen& before, const ParsedFeed& feed, const PollTime& poll);

}  // namespace serene
