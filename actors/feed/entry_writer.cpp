#include "actors/feed/entry_writer.hpp"

#include <spdlog/spdlog.h>

#include <set>

#include "actors/feed/held_edits.hpp"
#include "actors/feed/stored_feed.hpp"
#include "storage/entry_rows.hpp"
#include "storage/seen_lists.hpp"
#include "util/text.hpp"

namespace serene {

Change EntryWriter::write_for(FeedPart part, Time now) {
  Change change{shard_of(feed_.host())};
  if (part.summary) announce_settled(change, part, now);
  for (auto& stored : part.entries) add(change, std::move(stored), now);
  keep_newest(without_images_);
  const auto& name = feed_.text();
  if (!part.summary) {
    if (auto feed = load_feed(store_, feed_);
        feed && !leaves_out() && !std::exchange(feed->half_stored, true))
      change.put(Table::feed, name, *feed);
    return change;
  }

  // The application has joined meanwhile, and the list now has what its import knew.
  if (leaves_out() && is_subscribed(store_, feed_)) return change;
  seen_lists::write(change, store_.disk(), name, std::move(part.summary->seen));
  for (const auto& key : part.summary->delisted) {
    change.erase(Table::entry, joined(name, key));
    // Most entries have none, and a read costs less than an erasure.
    const auto image = key_of(change.shard, Table::found_image, joined(name, key));
    if (store_.disk().get(image)) change.erase_key(image);
  }
  schedule_image_lookups(change, name, std::move(without_images_), now);
  return change;
}

bool EntryWriter::is_contradicted(const FeedPart& last, std::uint32_t polls_before) const {
  const auto feed = load_feed(store_, feed_);
  if (!feed || !feed->half_stored || feed->polls == polls_before) return false;
  std::set<std::string_view> rewritten;
  for (const auto& stored : last.entries) rewritten.insert(stored.entry.key);
  return std::ranges::any_of(
      decode<Seen>(last.summary.value().seen).entries, [&](const auto& seen) {
        if (!seen.listed || rewritten.contains(seen.key)) return false;
        const auto entry =
            entry_rows::read(store_.disk(), shard_of(feed_.host()), joined(feed_.text(), seen.key));
        return entry && entry->revision != seen.revision;
      });
}

// An entry that the part holds is announced as it is there, and any other as it is stored.
void EntryWriter::announce_settled(Change& change, FeedPart& part, Time now) {
  std::set<std::string> keys{part.summary->settled.keys.begin(), part.summary->settled.keys.end()};
  for (auto& stored : part.entries) {
    if (keys.erase(stored.entry.key) == 0 || stored.novelty != Novelty::none) continue;
    stored.novelty = Novelty::updated;
    stored.cause = settled_edit;
    stored.announced = false;
  }
  for (const auto& key : keys) announce_stored(change, store_, feed_, key, now);
}

void EntryWriter::add(Change& change, EntryToStore stored, Time now) {
  const auto& name = feed_.text();
  auto& entry = stored.entry;
  if (stored.text_left_out) {
    spdlog::warn("entry_text_left_out feed={} key={} limit={}", in_quotes(name),
                 in_quotes(entry.key), largest_entry_text);
  }
  if (stored.shortened)
    spdlog::warn("entry_shortened feed={} key={}", in_quotes(name), in_quotes(entry.key));
  if (stored.novelty == Novelty::none) {
    if (!leaves_out()) change.put(Table::entry, joined(name, entry.key), entry);
    return;
  }

  ++announced_;
  if (stored.novelty == Novelty::updated) {
    if (stored.announced || leaves_out()) return;
    return change.log_and_store({.at = now,
                                 .type = Event::Type::updated_entry,
                                 .feed_url = name,
                                 .entry = with_found_image(store_, feed_, std::move(entry)),
                                 .cause = std::move(stored.cause)});
  }
  const auto date = entry.published ? entry.published : entry.updated;
  new_dates_.push_back(date);
  if (date && !stored.backfill) dates_of_news_.push_back(*date);
  if (wanted_ == Wanted::entries_and_images && entry.image_url.empty() && !entry.url.empty())
    without_images_.push_back({entry.key, entry.url, date});
  if (stored.announced || leaves_out()) return;
  change.log_and_store({.at = now,
                        .type = Event::Type::new_entry,
                        .feed_url = name,
                        .entry = std::move(entry),
                        .backfill = stored.backfill,
                        .cause = std::move(stored.cause)});
}

}  // namespace serene
