#include "actors/cluster/etcd_upkeep.hpp"

#include <spdlog/spdlog.h>

#include "base/text.hpp"

namespace serene {
namespace {

constexpr int leases_between_probes = 10;
constexpr std::int64_t revisions_kept = 1'000;

}  // namespace

void EtcdUpkeep::run() {
  if (probing_ || (!node_.etcd_write_failed.exchange(false) && self_.now() < next_probe_)) return;
  probing_ = true;
  node_.environment.coordinator->write(
      {.puts = {{node_.settings().etcd.prefix + "probe", ""}}, .urgent = true},
      self_.resuming<std::int64_t>(std::bind_front(&EtcdUpkeep::note_probe, this)));
}

void EtcdUpkeep::note_probe(const Result<std::int64_t>& revision) {
  probing_ = false;
  const bool refused_before = !node_.etcd_refusal.get().empty();
  if (!revision) {
    // The first failure may be only the start of an outage, which the next check will show.
    next_probe_ = {};
    if (!std::exchange(probe_failed_, true)) return;
    if (!refused_before)
      spdlog::error("etcd_takes_no_writes error={}", in_quotes(revision.error().message));
    return node_.etcd_refusal.set(
        "etcd takes no writes, so no shard can move and no subscription can change: " +
        revision.error().message);
  }
  if (refused_before) spdlog::info("etcd_takes_writes");
  probe_failed_ = false;
  node_.etcd_refusal.set("");
  next_probe_ = self_.now() + leases_between_probes * node_.environment.timing.lease;

  compacted_to_ = std::min(compacted_to_, *revision);
  if (*revision < compacted_to_ + 2 * revisions_kept) return;
  compacted_to_ = *revision - revisions_kept;
  node_.environment.coordinator->compact(
      compacted_to_, self_.resuming<void>(std::bind_front(&EtcdUpkeep::note_compaction, this)));
}

void EtcdUpkeep::note_compaction(const Result<void>& done) {
  if (std::exchange(compaction_failed_, !done) || done) return;
  spdlog::warn(
      "etcd_not_compacted error={} remedy=\"start etcd with --auto-compaction-retention=1h, or "
      "grant etcd_user the role root\"",
      in_quotes(done.error().message));
}

}  // namespace serene
