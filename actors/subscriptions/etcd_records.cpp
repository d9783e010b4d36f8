#include "actors/subscriptions/etcd_records.hpp"

#include <fmt/core.h>

namespace serene::etcd_records {
namespace {

struct Value {
  std::uint32_t format = 1;
  Time until;  // of a pause
  Subscription subscription;
  bool deleted = false;
  std::optional<Duration> gap;
  SERENE_FIELDS(format, until, subscription, deleted, gap)
};

}  // namespace

std::string fences_prefix(const EtcdSettings& etcd) {
  return etcd.prefix + "fences/";
}

std::string fence_key(const EtcdSettings& etcd, Shard shard) {
  return fmt::format("{}{:02x}", fences_prefix(etcd), shard);
}

std::string feeds_prefix(const EtcdSettings& etcd, Shard shard) {
  return fmt::format("{}feeds/{:02x}/", etcd.prefix, shard);
}

std::string controls_prefix(const EtcdSettings& etcd) {
  return etcd.prefix + "pauses/";
}

Writes writes_for(const EtcdSettings& etcd, Shard shard, const SubscriptionChange& change) {
  const auto prefix = feeds_prefix(etcd, shard);
  Writes writes;
  for (const auto& [url, subscription, prior] : change.added) {
    writes[prefix + url.text()] = encode(Value{.subscription = subscription});
  }
  for (const auto& url : change.removed)
    writes[prefix + url.text()] = encode(Value{.deleted = true});
  for (const auto& [host, controls] : change.hosts) {
    auto& write = writes[controls_prefix(etcd) + host];
    if (!controls.empty())
      write = encode(Value{.until = controls.paused_until, .gap = controls.gap});
  }
  return writes;
}

Feeds feeds_in(const EtcdSettings& etcd, Shard shard, const Rows& rows) {
  const auto prefix_size = feeds_prefix(etcd, shard).size();
  Feeds feeds;
  for (const auto& row : rows) {
    const auto value = decode<Value>(row.value);
    feeds[row.key.substr(prefix_size)] =
        value.deleted ? std::nullopt : std::optional{value.subscription};
  }
  return feeds;
}

ControlsByHost controls_in(const EtcdSettings& etcd, const Rows& rows) {
  ControlsByHost controls;
  for (const auto& row : rows) {
    const auto value = decode<Value>(row.value);
    controls[row.key.substr(controls_prefix(etcd).size())] = {value.until, value.gap};
  }
  return controls;
}

}  // namespace serene::etcd_records
