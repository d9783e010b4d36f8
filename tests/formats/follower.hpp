#pragma once

#include <algorithm>

#include "formats/identity/edits.hpp"
#include "tests/formats/samples.hpp"

namespace serene {

constexpr Time today = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};

// Follows one feed from poll to poll, as a parser and its node do.
class Follower {
 public:
  // One letter an entry: Added, Backfill, Updated, or a dot for no event.
  std::string poll(std::vector<Item> items) {
    time = {time.now + between_polls, time.now, time.number + 1};
    const ParsedFeed feed{.items = std::move(items)};
    last = match_entries(last.seen, feed, time);
    std::string news;
    for (const auto& match : last.by_item) {
      auto& seen = last.seen.entries[news.size()];
      auto entry = to_entry(feed.items[match.item], seen.key, {});
      const bool edited =
          !match.unchanged && !note_version(seen, entry, match, time.number).empty();
      const char added = match.backfill ? 'B' : 'A';
      const char known = edited ? 'U' : '.';
      news += match.is_new ? added : known;
    }
    const auto settled = take_settled_edits(last.seen, last.delisted, time.number).keys;
    for (std::size_t index = 0; index < news.size(); ++index) {
      if (std::ranges::count(settled, key(index)) > 0) news[index] = 'U';
    }
    return news;
  }

  std::string key(std::size_t index) const { return last.seen.entries.at(index).key; }

  Duration between_polls = 6h;
  PollTime time{today};
  EntryMatches last;
};

}  // namespace serene
