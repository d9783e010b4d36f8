#include "actors/feed/entry_writer.hpp"

#include <spdlog/spdlog.h>

#include "actors/feed/stored_feed.hpp"
#include "base/text.hpp"

namespace serene {

Change EntryWriter::write_for(FeedPart part, Time now) {
  Change change{shard_of(feed_.host())};
  for (auto& stored : part.entries) add(change, std::move(stored), now);
  keep_newest(without_images_);
  if (!part.summary) return change;

  const auto& name = feed_.text();
  change.batch.push_back({Operation::Kind::put, key_of(change.shard, Table::seen, name),
                          std::move(part.summary->seen)});
  for (const auto& key : part.summary->delisted) {
    change.erase(Table::entry, joined(name, key));
    change.erase(Table::found_image, joined(name, key));
  }
  schedule_image_lookups(change, name, std::move(without_images_), now);
  return change;
}

void EntryWriter::add(Change& change, EntryToStore stored, Time now) {
  const auto& name = feed_.text();
  auto& entry = stored.entry;
  if (stored.text_left_out) {
    spdlog::warn("entry_text_left_out feed={} key={} limit={}", in_quotes(name),
                 in_quotes(entry.key), largest_entry_text);
  }
  change.put(Table::entry, joined(name, entry.key), entry);
  if (stored.novelty == Novelty::none) return;

  ++announced_;
  if (stored.novelty == Novelty::updated) {
    return change.log({.at = now,
                       .type = Event::Type::updated_entry,
                       .feed_url = name,
                       .entry = with_found_image(store_, feed_, std::move(entry)),
                       .cause = std::move(stored.cause)});
  }
  const auto date = entry.published ? entry.published : entry.updated;
  new_dates_.push_back(date);
  if (entry.image_url.empty() && !entry.url.empty())
    without_images_.push_back({entry.key, entry.url, date});
  change.log({.at = now,
              .type = Event::Type::new_entry,
              .feed_url = name,
              .entry = std::move(entry),
              .backfill = backfill_,
              .cause = std::move(stored.cause)});
}

}  // namespace serene
