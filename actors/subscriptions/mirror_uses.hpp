#pragma once

#include "storage/store.hpp"

// Which token has brought each feed into the mirror, and when a reader last asked for it.
namespace serene {

// Keeps a shard's uses and their counts in step. Only the subscriptions actor may have one.
class MirrorUses {
 public:
  explicit MirrorUses(const Store& store) : store_{store} {}

  // An empty token takes the feed out of the mirror. Call it once for a feed in a change.
  void put(Change& change, const Url& url, const std::string& token, Time now);
  // Call it before the change is written.
  void put_counts(Change& change);

 private:
  const Store& store_;
  std::map<std::string, std::int64_t> added_;
};

std::int64_t feeds_mirrored_by(const Store& store, Shard shard, const std::string& token);

// It writes at most once a day for a feed.
void note_asked_for(Store& store, const Url& url, Time now);

// Those that no reader has asked for within `mirror_lifetime`.
std::vector<Url> unread_feeds(const Store& store, Shard shard, Time now);

}  // namespace serene
