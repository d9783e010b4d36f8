#include "actors/feed/held_edits.hpp"

#include "actors/feed/stored_feed.hpp"
#include "formats/identity/edits.hpp"
#include "storage/entry_rows.hpp"
#include "storage/seen_lists.hpp"

namespace serene {

void announce_stored(Change& change, const Store& store, const Url& url, const std::string& key,
                     Time now) {
  auto entry = entry_rows::read(store.disk(), change.shard, joined(url.text(), key));
  if (!entry) return;
  change.log({.at = now,
              .type = Event::Type::updated_entry,
              .feed_url = url.text(),
              .entry = with_found_image(store, url, std::move(*entry)),
              .cause = std::string{settled_edit}});
}

void announce_settled_edits(Change& change, const Store& store, const Url& url, FeedRecord& feed,
                            Time now) {
  if (!feed.holds_edits || feed.half_stored) return;
  auto seen = load_seen(store, url);
  const auto settled = take_settled_edits(seen, {}, feed.polls);
  feed.holds_edits = settled.more_are_held;
  if (settled.keys.empty()) return;
  for (const auto& key : settled.keys) announce_stored(change, store, url, key, now);
  seen_lists::write(change, store.disk(), url.text(), encode(seen));
}

}  // namespace serene
