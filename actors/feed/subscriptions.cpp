#include "actors/feed/subscriptions.hpp"

#include <fmt/core.h>

namespace serene::subscriptions {
namespace {

struct Value {
  std::uint32_t format = 1;
  Time until;  // of a pause
  Subscription subscription;
  SERENE_FIELDS(format, until, subscription)
};

std::string key_of(const Context& node, const Url& feed) {
  return feeds_prefix(node.settings.etcd, shard_of(feed.host())) + feed.text();
}

// Moves as much as fits in one transaction out of `writes`.
EtcdWrites next_transaction(EtcdWrites& writes) {
  EtcdWrites part;
  auto room = EtcdWrites::most_operations;
  const auto take = [&](auto& from, auto& to) {
    for (; room > 0 && !from.empty(); --room, from.pop_back()) to.push_back(std::move(from.back()));
  };
  take(writes.puts, part.puts);
  take(writes.erasures, part.erasures);
  return part;
}

void write_in_parts(Actor& self, const std::shared_ptr<EtcdWrites>& writes,
                    const Then<Nothing>& then) {
  const auto& node = self.node();
  if (!node.ownership.confirmed(self.now())) {
    return then(
        fail(ErrorCode::unavailable, node.blocked_reason().value_or("ownership has lapsed")));
  }
  if (writes->puts.empty() && writes->erasures.empty()) return then(Nothing{});
  node.environment.coordinator->write(
      next_transaction(*writes), self.resuming<bool>([&self, writes, then](const auto& written) {
        if (!written) return then(fail(written.error()));
        write_in_parts(self, writes, then);
      }));
}

}  // namespace

EtcdWrites subscribe(const Context& node, const Url& feed, const Subscription& subscription) {
  if (!node.clustered()) return {};
  return {.puts = {{key_of(node, feed), encode(Value{.subscription = subscription})}}};
}

EtcdWrites unsubscribe(const Context& node, const Url& feed) {
  return {.erasures = {key_of(node, feed)}};
}

EtcdWrites pause(const Context& node, const std::string& host, std::optional<Time> until) {
  const auto key = pauses_prefix(node.settings.etcd) + host;
  if (!until) return {.erasures = {key}};
  return {.puts = {{key, encode(Value{.until = *until})}}};
}

void append(EtcdWrites& writes, const EtcdWrites& more) {
  writes.puts.insert(writes.puts.end(), more.puts.begin(), more.puts.end());
  writes.erasures.insert(writes.erasures.end(), more.erasures.begin(), more.erasures.end());
}

void write(Actor& self, EtcdWrites writes, const Then<Nothing>& then) {
  if (!self.node().clustered()) return then(Nothing{});
  write_in_parts(self, std::make_shared<EtcdWrites>(std::move(writes)), then);
}

std::string feeds_prefix(const EtcdSettings& etcd, Shard shard) {
  return fmt::format("{}feeds/{:02x}/", etcd.prefix, shard);
}

std::string pauses_prefix(const EtcdSettings& etcd) {
  return etcd.prefix + "pauses/";
}

std::map<std::string, Time> pauses_in(const EtcdSettings& etcd,
                                      const std::vector<Coordinator::Row>& rows) {
  std::map<std::string, Time> pauses;
  for (const auto& row : rows) {
    pauses[row.key.substr(pauses_prefix(etcd).size())] = decode<Value>(row.value).until;
  }
  return pauses;
}

Subscription subscription_in(std::string_view value) {
  return decode<Value>(value).subscription;
}

}  // namespace serene::subscriptions
