#pragma once

#include "model/mirror.hpp"
#include "storage/store.hpp"

// What the mirror keeps of a feed, and what a feed lacks when the mirror or the application joins
// the other.
namespace serene {

// The application has joined, and is yet to be given the entries.
inline bool lacks_entries(const FeedRecord& feed, const Subscription& subscription) {
  return feed.entries_left_out && !subscription.mirror_only;
}

// Whether its validators stand for less than is needed, so that its poll goes without them (P3).
bool must_be_had_whole(const Store& store, const MirrorSettings& settings, const FeedRecord& feed,
                       const Subscription& subscription);

std::optional<MirroredDocument> load_document(const Store& store, const Url& url);

// In place of the one before. If the budget has no room for it, the feed is left with none.
void keep_document(Change& change, const Store& store, const MirrorSettings& settings,
                   const Url& url, FeedRecord& feed, const MirroredDocument& document, Time now);

void drop_document(Change& change, const Url& url, FeedRecord& feed);

}  // namespace serene
