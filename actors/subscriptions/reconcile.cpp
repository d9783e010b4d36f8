#include "actors/subscriptions/reconcile.hpp"

#include "actors/host/host_name.hpp"
#include "storage/instruction_rows.hpp"

namespace serene {
namespace {

using enum Subject::Kind;

void settle(Reconciliation how, const Subject& subject, const Instruction& stored,
            const Instruction& listed, Corrections& corrections) {
  // Of two from before there were stamps, etcd's was written first and so is the later.
  const bool unstamped = stored.stamp == 0 && listed.stamp == 0 && encode(stored) != encode(listed);
  if (supersedes(subject, stored, listed) || (unstamped && how == Reconciliation::refill)) {
    corrections.in_etcd[subject] = stored;
  } else if (supersedes(subject, listed, stored) || unstamped) {
    corrections.in_store[subject] = listed;
  }
}

bool belongs_in_etcd(const Store& store, Shard shard, const Subject& subject,
                     const Instruction& stored) {
  return !stored.ended ||
         store.read<Tombstone>(shard, Table::tombstone, instruction_rows::row_name(subject))
             .value_or(Tombstone{})
             .in_etcd_until;
}

// Puts controls under the host that their name now counts as, after an edit of the host groups.
void regroup(Instructions hosts, const Settings& settings, Time now, Corrections& corrections) {
  for (const auto& [subject, later] : corrections.in_store) {
    if (subject.kind == host) hosts[subject] = later;
  }
  ControlsByHost named;
  for (const auto& [subject, instruction] : hosts) named[subject.name] = instruction.controls();
  auto wanted = by_host(named, settings);
  for (const auto& [name, controls] : named) wanted[name];
  for (const auto& [name, controls] : wanted) {
    if (controls == named[name]) continue;
    auto instruction = instruction_for(controls);
    instruction.stamp = next_epoch(hosts[{host, name}].stamp, now);
    corrections.in_store[{host, name}] = corrections.in_etcd[{host, name}] = instruction;
  }
}

}  // namespace

Reconciliation reconciliation_for(const std::optional<EtcdProgress>& stored, const History& ours,
                                  const etcd_records::Fence& fence, std::int64_t fence_revision) {
  if (!stored) return Reconciliation::merge;
  if (fence.mark < stored->mark) return Reconciliation::refill;
  const bool same_past = fence.generation == stored->generation &&
                         fence_revision >= stored->revision &&
                         std::ranges::count(ours, fence.epoch, &EpochEnd::epoch) > 0;
  return same_past ? Reconciliation::catch_up : Reconciliation::merge;
}

bool belongs_elsewhere(const Subject& subject, Shard shard, const Settings& settings) {
  return subject.kind == host && shard_of(host_of(settings, subject.name)) != shard;
}

Corrections corrections_for(Reconciliation how, const Store& store, Shard shard,
                            Instructions listed, const Settings& settings, Time now) {
  const auto is_elsewhere = [&](const auto& named) {
    return belongs_elsewhere(named.first, shard, settings);
  };
  Corrections corrections;
  auto hosts = instruction_rows::read_all(store, shard, host);
  auto stored = instruction_rows::read_all(store, shard, token);
  stored.insert(hosts.begin(), hosts.end());
  if (how != Reconciliation::catch_up) stored.merge(instruction_rows::read_all(store, shard, feed));
  for (const auto& named : stored) {
    const auto& [subject, instruction] = named;
    if (!listed.contains(subject) && belongs_in_etcd(store, shard, subject, instruction))
      corrections.in_etcd.insert(named);
    if (is_elsewhere(named)) corrections.strays.push_back(subject);
  }

  std::erase_if(listed, is_elsewhere);
  for (const auto& [subject, instruction] : listed) {
    if (const auto ours = instruction_rows::read(store, shard, subject)) {
      settle(how, subject, *ours, instruction, corrections);
    } else {
      corrections.in_store[subject] = instruction;
    }
  }
  std::erase_if(hosts, is_elsewhere);
  regroup(std::move(hosts), settings, now, corrections);
  return corrections;
}

}  // namespace serene
