#pragma once

#include "actors/images/image_lookups.hpp"
#include "sandbox/documents.hpp"
#include "storage/store.hpp"

namespace serene {

// Turns the parts of one document into writes. Every part but the last is a write of its own, with
// entries and their events. Only the last write marks them as seen. If it is never made, the feed
// stays `half_stored`, and its next document is compared with the stored entries too.
class EntryWriter {
 public:
  // Of a feed that only the mirror wants, the dates are enough to plan its polls.
  enum class Wanted : std::uint8_t { dates, entries, entries_and_images };

  EntryWriter(const Store& store, Url feed) : store_{store}, feed_{std::move(feed)} {}

  void want(Wanted wanted) { wanted_ = wanted; }
  bool leaves_out() const { return wanted_ == Wanted::dates; }

  Change write_for(FeedPart part, Time now);

  // Whether another copy's edit has been carried in since the feed had that many polls, and would
  // stay stored though the document, of which this is the last part, has the entry otherwise.
  bool is_contradicted(const FeedPart& last, std::uint32_t polls_before) const;

  // One for each new entry.
  const std::vector<std::optional<Time>>& new_dates() const { return new_dates_; }
  // Of those that have a date and are not backfill.
  const std::vector<Time>& dates_of_news() const { return dates_of_news_; }
  // New or updated.
  std::size_t announced() const { return announced_; }

 private:
  void announce_settled(Change& change, FeedPart& part, Time now);
  void add(Change& change, EntryToStore stored, Time now);

  const Store& store_;
  Url feed_;
  Wanted wanted_ = Wanted::entries;
  std::vector<std::optional<Time>> new_dates_;
  std::size_t announced_ = 0;
  std::vector<Time> dates_of_news_;
  std::vector<EntryWithoutImage> without_images_;
};

}  // namespace serene
