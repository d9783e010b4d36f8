#include "actors/feed/gone_feeds.hpp"

#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "util/probe.hpp"

namespace serene {

Result<Nothing> retry_gone_feeds(Store& store, Shard shard, Time given_up_at, Time now) {
  if (store.head(shard).failing[FeedStatus::gone] == 0) return Nothing{};
  Change change{shard};
  store.scan(key_of(shard, Table::feed), [&](std::string_view key, std::string_view value) {
    const auto before = decode<FeedRecord>(value);
    if (before.next_poll_at || (!before.recent.empty() && before.recent.back().at > given_up_at))
      return true;
    probe<"a feed that was gone is tried again">();
    auto feed = before;
    feed.next_poll_at = now;
    feed.reason = Reason::refreshed;
    save_feed(change, url_of(std::string{name_in(key)}), before, feed);
    return true;
  });
  return store.write(std::move(change)).map([](bool) { return Nothing{}; });
}

}  // namespace serene
