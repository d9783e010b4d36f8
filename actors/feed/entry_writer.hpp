#pragma once

#include "actors/page/image_lookups.hpp"
#include "parsers/documents.hpp"
#include "storage/store.hpp"

namespace serene {

// Turns the parts of one document into writes. Every part but the last is a write of its own, with
// entries and their events. Only the last write marks them as seen, so if it is never made they
// come again, with the same keys.
class EntryWriter {
 public:
  EntryWriter(const Store& store, Url feed) : store_{store}, feed_{std::move(feed)} {}

  void mark_as_backfill() { backfill_ = true; }
  bool is_backfill() const { return backfill_; }
  Change write_for(FeedPart part, Time now);

  // One for each new entry.
  const std::vector<std::optional<Time>>& new_dates() const { return new_dates_; }
  // New or updated.
  std::size_t announced() const { return announced_; }

 private:
  void add(Change& change, EntryToStore stored, Time now);

  const Store& store_;
  Url feed_;
  std::vector<std::optional<Time>> new_dates_;
  std::size_t announced_ = 0;
  bool backfill_ = false;
  std::vector<EntryWithoutImage> without_images_;
};

}  // namespace serene
