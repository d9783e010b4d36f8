#include "actors/replication/receiver.hpp"
#include "util/probe.hpp"

namespace serene {

Result<Replicated> Receiver::receive(Replicate message) {
  if (message.store != store_.identity().id) {
    probe<"writes come for a store that was replaced">();
    return fail(ErrorCode::out_of_reach, "the node has another store now");
  }
  return attempt([&] {
    for (auto& write : message.writes) value_or_throw(store_.apply_replicated(std::move(write)));
    for (auto& part : message.parts) {
      const auto [shard, last] = std::pair{part.shard, part.last};
      auto& incoming =
          incoming_.try_emplace(shard, Incoming{IncomingTransfer{store_}}).first->second;
      incoming.stalled = false;
      value_or_throw(incoming.transfer.take(std::move(part)));
      if (last) incoming_.erase(shard);
    }
    Replicated answer;
    for (const Shard shard : message.shards) answer.versions[shard] = store_.head(shard).version;
    std::size_t bytes = 0;
    for (const auto& [shard, history] : message.histories) {
      if (bytes > limits_.message_bytes) break;
      answer.divergences[shard] = divergence_of(store_, shard, history, limits_.key_bytes);
      for (const auto& key : answer.divergences[shard].keys) bytes += key.size();
    }
    return answer;
  });
}

bool Receiver::drop_stalled_transfers() {
  for (auto each = incoming_.begin(); each != incoming_.end();) {
    probe<"a stalled transfer is dropped">(each->second.stalled);
    each = std::exchange(each->second.stalled, true) ? incoming_.erase(each) : std::next(each);
  }
  return !incoming_.empty();
}

void Receiver::trim_logs() {
  Batch trims;
  for (const Shard shard : all_shards()) {
    const auto old = std::exchange(logged_at_last_trim_[shard], store_.head(shard).version);
    if (std::exchange(trimmed_to_[shard], old) != old)
      trims.push_back(replication_log::trim(shard, old));
  }
  // If the disk refuses, a later trim covers the same records.
  if (!trims.empty()) std::ignore = store_.disk().write(trims);
}

}  // namespace serene
