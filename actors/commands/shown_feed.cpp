#include "actors/commands/shown_feed.hpp"

#include "actors/host/controls.hpp"
#include "actors/host/host_name.hpp"

namespace serene {
namespace {

std::string what_it_waits_for(const Context& node, const ScheduledJob& job) {
  const auto host = host_of(node.settings(), job.host);
  const auto shard = shard_of(host);
  // Another node's shard may have no copy here, or an old one.
  const bool is_ours = node.store.open_epoch(shard).has_value();
  HostRecord record;
  if (is_ours && node.store.disk().get(key_of(shard, Table::throttled, host)))
    record = node.store.read<HostRecord>(shard, Table::host, host).value_or(HostRecord{});
  const auto pause =
      reason_for_pause(node.store, is_ours ? host : all_hosts_of(job.shard), record, node.now());
  if (!pause.empty()) return "its host, which is paused: " + pause;
  if (job.due > node.now()) return "";
  return node.blocked_reason().value_or("its turn at its host");
}

}  // namespace

FeedRecord subscribed_feed(const Context& node, const Url& url) {
  auto feed = load_feed(node.store, url);
  if (!feed) throw Failure{not_subscribed(url).value()};
  return std::move(*feed);
}

view::Feed describe_feed(const Context& node, const Url& url, const FeedRecord& feed) {
  auto shown =
      describe_feed(Vantage{node.store, node.settings(), node.self.name, node.now()}, url, feed);
  if (const auto job = job_for(feed, url)) shown.waiting_for = what_it_waits_for(node, *job);
  return shown;
}

}  // namespace serene
