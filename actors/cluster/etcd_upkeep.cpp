#include "actors/cluster/etcd_upkeep.hpp"

#include <spdlog/spdlog.h>

#include "actors/runtime/etcd.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr int leases_between_probes = 10;
constexpr std::int64_t revisions_kept = 1'000;

}  // namespace

void EtcdUpkeep::run() {
  if (!probing_ && (std::exchange(write_failed_, false) || self_.now() >= next_probe_))
    self_.in_background(try_a_write());
}

Task<> EtcdUpkeep::try_a_write() {
  probing_ = true;
  const auto revision = co_await write_etcd(
      self_, {.puts = {{node_.settings().etcd.prefix + "probe", ""}}, .urgent = true});
  probing_ = false;
  const bool refused_before = node_.health.has(Problem::etcd_read_only);
  if (!revision) {
    // The first failure may be only the start of an outage, which the next check will show.
    next_probe_ = {};
    if (!std::exchange(probe_failed_, true)) co_return;
    if (!refused_before)
      spdlog::error("etcd_takes_no_writes error={}", in_quotes(revision.error().message));
    co_return node_.health.report(
        Problem::etcd_read_only,
        "etcd takes no writes, so no shard can move and no subscription can change: " +
            revision.error().message);
  }
  if (refused_before) spdlog::info("etcd_takes_writes");
  probe_failed_ = false;
  node_.health.clear(Problem::etcd_read_only);
  next_probe_ = self_.now() + leases_between_probes * node_.environment.timing.lease;

  compacted_to_ = std::min(compacted_to_, *revision);
  if (*revision >= compacted_to_ + 2 * revisions_kept) co_await compact(*revision - revisions_kept);
}

Task<> EtcdUpkeep::compact(std::int64_t revision) {
  compacted_to_ = revision;
  const auto done = co_await self_.wait_for<Result<void>>([&](auto callback) {
    node_.environment.coordinator->compact(revision, std::move(callback));
  });
  if (std::exchange(compaction_failed_, !done) || done) co_return;
  spdlog::warn(
      "etcd_not_compacted error={} remedy=\"start etcd with --auto-compaction-retention=1h, or "
      "grant etcd_user the role root\"",
      in_quotes(done.error().message));
}

}  // namespace serene
