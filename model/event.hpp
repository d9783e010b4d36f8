#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/entry.hpp"
#include "model/statuses.hpp"

namespace serene {

// What the reader application is told. Which fields are set depends on the type.
struct Event {
  // Stored by number: append only.
  enum class Type : std::uint8_t { new_entry, updated_entry, image, icon, feed };

  Time at;
  Type type = Type::new_entry;
  std::string feed_url;
  std::optional<Entry> entry;
  std::string entry_key;  // image
  std::string url;        // of the image or the icon, or where the feed is fetched
  std::string media_type;
  FeedStatus status = FeedStatus::active;
  bool backfill = false;             // the feed's first document listed the entry
  std::string feed;                  // an encoded view::Feed
  std::vector<std::string> changed;  // its members
  std::string cause;                 // of a new or updated entry
  // When it was appended to this log, if another copy of the shard logged it first, at `at`.
  std::optional<Time> carried_at;
  SERENE_RECORD(at, type, feed_url, entry, entry_key, url, media_type, status, backfill, feed,
                changed, cause, carried_at)
};

}  // namespace serene
