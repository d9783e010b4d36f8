#include <spdlog/spdlog.h>

#include <algorithm>
#include <deque>

#include "actors/cluster/spawn.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

constexpr Duration gathering_time = 50ms;
constexpr Duration timeout = 1min;
constexpr std::size_t message_bytes = 4'000'000;
// When the unsent writes pass this size, the longest backlog is dropped for a snapshot.
constexpr std::size_t most_backlog_bytes = 96'000'000;

std::size_t size_of(const Operation& operation) {
  return sizeof operation + operation.key.size() + operation.value.size();
}

std::size_t size_of(const ShardWrite& write) {
  std::size_t bytes = 0;
  for (const auto& operation : write.batch) bytes += size_of(operation);
  return bytes;
}

// Streams each owned shard's writes, in order, to its standby. A write holds a poll's entries
// together with its validators, so a standby that lags causes a repeat and never a gap.
class Replicator : public TypedActor<Replicator, ReplicatorActor> {
 public:
  Replicator(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::replicator} {}

  void start() override {
    for (const Shard shard : all_shards())
      streams_[shard].last_sequence = version_of(shard).sequence;
  }

  void on(Written written) {
    auto& stream = streams_[written.write.shard];
    stream.last_sequence = written.write.before.sequence + 1;
    backlog_bytes_ += size_of(written.write);
    stream.backlog.push_back(std::move(written.write));
    while (backlog_bytes_ > most_backlog_bytes) {
      auto& longest =
          *std::ranges::max_element(streams_, {}, [](auto& each) { return each.backlog.size(); });
      drop_while(longest, [](const auto&) { return true; });
      if (longest.state == State::following) longest.state = State::unknown;
    }
    alarm_.set(now() + gathering_time);
  }

  void on(const CopyTo& plan) {
    for (const Shard shard : all_shards()) {
      auto& stream = streams_[shard];
      if (stream.standby == plan.standbys[shard]) continue;
      stream.standby = plan.standbys[shard];
      stream.state = State::unknown;
      // Touch the shard, so that the new standby does not discard its idle copy.
      if (!stream.standby.node.empty()) std::ignore = node().store.write(Change{shard});
    }
    send_what_waits();
  }

  void on(StopShard stopped) {
    auto& stream = streams_[stopped.shard];
    drop_while(stream, [](const auto&) { return true; });
    stream = {};
  }

  void on(DescribeCopies /*describe*/, const Respond<std::vector<CopyState>>& respond) {
    std::vector<CopyState> copies(shard_count);
    for (const Shard shard : all_shards()) {
      const auto& stream = streams_[shard];
      if (stream.state == State::following) {
        copies[shard] = {stream.standby, stream.copied == version_of(shard)};
      }
    }
    respond(std::move(copies));
  }

 private:
  enum class State : std::uint8_t { unknown, following, needs_snapshot };

  struct Stream {
    ReplicaId standby;
    State state = State::unknown;
    std::deque<ShardWrite> backlog;  // writes that the standby has not acknowledged
    std::uint64_t last_sequence =
        0;  // the shard's sequence number after the last write that arrived here
    Position copied;
  };

  Position version_of(Shard shard) const { return node().store.head(shard).version; }

  void drop_while(Stream& stream, const std::function<bool(const ShardWrite&)>& done_with) {
    for (auto& backlog = stream.backlog; !backlog.empty() && done_with(backlog.front());
         backlog.pop_front()) {
      backlog_bytes_ -= size_of(backlog.front());
    }
  }

  void send_what_waits() {
    std::map<std::string, std::pair<ReplicateWrites, std::size_t>> messages;
    // The first shard rotates, so that the last shards do not always wait behind busy ones.
    first_shard_ += 37;
    for (const Shard offset : all_shards()) {
      const auto shard = static_cast<Shard>(first_shard_ + offset);
      const auto& [standby, state, backlog, last_sequence, copied] = streams_[shard];
      if (standby.node.empty() || (state == State::following && backlog.empty())) continue;
      if (state == State::needs_snapshot) {
        if (!std::exchange(snapshotting_, true)) send_snapshot(shard);
      } else if (!busy_peers_.contains(standby.node)) {
        auto& [message, bytes] = messages[standby.node];
        message.store = standby.store;
        message.shards.push_back(shard);
        for (auto write = backlog.begin(); write != backlog.end() && bytes < message_bytes;
             ++write) {
          bytes += size_of(*write);
          message.writes.push_back(*write);
        }
      }
    }
    for (auto& [peer, message] : messages) send_writes(peer, std::move(message.first));
  }

  void send_writes(const std::string& peer, ReplicateWrites message) {
    busy_peers_.insert(peer);
    const ReplicaId standby{peer, message.store};
    const auto shards = message.shards;
    ask_node(peer, std::move(message), timeout, [=, this](const auto& versions) {
      const bool answered = versions && versions->size() == shards.size();
      for (std::size_t index = 0; index < shards.size(); ++index) {
        auto& stream = streams_[shards[index]];
        if (stream.standby != standby) continue;
        stream.state = answered ? note_copied(shards[index], (*versions)[index]) : State::unknown;
      }
      after(answered ? gathering_time : node().environment.timing.check_every, [this, peer] {
        busy_peers_.erase(peer);
        send_what_waits();
      });
    });
  }

  // Records the standby's version, and says whether the backlog continues from it.
  State note_copied(Shard shard, Position copied) {
    auto& stream = streams_[shard];
    stream.copied = copied;
    // Only this owner has written under this epoch, so a version with it is part of our history.
    const bool ours = copied.epoch == version_of(shard).epoch;
    if (ours) drop_while(stream, [&](const ShardWrite& write) { return write.before < copied; });
    const bool fits = stream.backlog.empty() ? ours && copied.sequence >= stream.last_sequence
                                             : stream.backlog.front().before == copied;
    return fits ? State::following : State::needs_snapshot;
  }

  void send_snapshot(Shard shard) {
    send_part(streams_[shard].standby, std::make_shared<ShardWrite>(node().store.snapshot(shard)),
              0, 0);
  }

  void send_part(const ReplicaId& standby, const std::shared_ptr<ShardWrite>& snapshot,
                 std::size_t start, std::uint32_t index) {
    ReceiveSnapshot message{{snapshot->shard, snapshot->before}, index};
    auto& rows = snapshot->batch;
    for (std::size_t bytes = 0; start < rows.size() && bytes < message_bytes; ++start) {
      bytes += size_of(rows[start]);
      message.part.batch.push_back(std::move(rows[start]));
    }
    const bool last = message.last = start == rows.size();
    ask_node(standby.node, std::move(message), timeout, [=, this](const Result<Nothing>& taken) {
      if (taken && !last) return send_part(standby, snapshot, start, index + 1);
      if (!taken) {
        spdlog::warn("copy_failed shard={} standby={} error={}", snapshot->shard,
                     in_quotes(standby.node), in_quotes(taken.error().message));
      }
      streams_[snapshot->shard].state = State::unknown;
      after(taken ? 0ms : node().environment.timing.check_every, [this] {
        snapshotting_ = false;
        send_what_waits();
      });
    });
  }

  std::array<Stream, shard_count> streams_;
  std::size_t backlog_bytes_ = 0;
  std::set<std::string> busy_peers_;
  bool snapshotting_ = false;  // only one snapshot is sent at a time, since it is held in memory
  Shard first_shard_ = 0;
  Alarm alarm_{*this, [this] { send_what_waits(); }};
};

}  // namespace

ReplicatorActor spawn_replicator(const Spawner& spawner) {
  return spawner.spawn<Replicator>();
}

}  // namespace serene
