#include "actors/replication/sender.hpp"
#include "util/probe.hpp"

#include <algorithm>

namespace serene {
namespace {

constexpr auto version_before = [](const auto& unsent) { return unsent.write.before; };

}  // namespace

// Writes and transfers each have their own share of a message, so that neither starves the other.
struct Sender::Draft {
  Replicate message;
  std::size_t write_bytes = 0;
  std::size_t transfer_bytes = 0;
};

Sender::Sender(const Store& store, const ReplicationLimits& limits)
    : store_{store}, limits_{limits} {
  for (const Shard shard : all_shards())
    streams_[shard].last_sequence = store.head(shard).version.sequence;
}

void Sender::note(ShardWrite write, Time now) {
  auto& stream = streams_[write.shard];
  stream.last_sequence = write.before.sequence + 1;
  if (stream.followers.empty()) return;
  for (auto& follower : stream.followers) {
    if (!follower.behind_since && follower.copied <= write.before) follower.behind_since = now;
  }
  const auto bytes = size_of(write.batch);
  stream.bytes += bytes;
  unsent_bytes_ += bytes;
  stream.unsent.push_back({std::move(write), now});
  while (unsent_bytes_ > limits_.unsent_bytes) drop_longest_stream();
}

void Sender::drop_longest_stream() {
  probe<"unsent writes overflow">();
  auto& stream = *std::ranges::max_element(streams_, {}, &Stream::bytes);
  unsent_bytes_ -= std::exchange(stream.bytes, 0);
  stream.unsent.clear();
  for (auto& follower : stream.followers) {
    if (follower.state == State::following) follower.state = State::unknown;
  }
}

void Sender::drop_acknowledged(Stream& stream) {
  const auto all_have = [&](const Unsent& unsent) {
    return std::ranges::all_of(
        stream.followers, [&](const Follower& each) { return unsent.write.before < each.copied; });
  };
  for (; !stream.unsent.empty() && all_have(stream.unsent.front()); stream.unsent.pop_front()) {
    const auto bytes = size_of(stream.unsent.front().write.batch);
    stream.bytes -= bytes;
    unsent_bytes_ -= bytes;
  }
}

bool Sender::set_followers(Shard shard, const Followers& followers, Time now) {
  const auto& replicas = followers.fed;
  auto& stream = streams_[shard];
  std::erase_if(stream.followers, [&](const Follower& follower) {
    if (std::ranges::count(replicas, follower.replica) > 0) return false;
    auto& transfer = peers_[follower.replica.node].transfer;
    if (transfer && transfer->shard() == shard) transfer.reset();
    return true;
  });
  const auto kept = stream.followers.size();
  for (const auto& replica : replicas) {
    if (std::ranges::count(stream.followers, replica, &Follower::replica) > 0) continue;
    stream.followers.push_back({.replica = replica, .behind_since = now});
  }
  drop_acknowledged(stream);
  set_awaited(shard, followers);
  return stream.followers.size() > kept;
}

void Sender::set_awaited(Shard shard, const Followers& followers) {
  auto& stream = streams_[shard];
  const bool same_epoch = std::exchange(stream.epoch, followers.epoch) == followers.epoch;
  std::erase_if(stream.awaited, [&](const Awaited& each) {
    return !same_epoch || std::ranges::count(followers.awaited, each.replica) == 0;
  });
  for (const auto& replica : followers.awaited) {
    if (std::ranges::count(stream.awaited, replica, &Awaited::replica) > 0) continue;
    const auto fed = std::ranges::find(stream.followers, replica, &Follower::replica);
    const bool follows = fed != stream.followers.end() && fed->state == State::following;
    stream.awaited.push_back(
        {replica, store_.head(shard).version, follows ? fed->copied : Position{}});
  }
}

std::optional<std::vector<ReplicaId>> Sender::lacking(Shard shard, Position version) const {
  const auto& stream = streams_[shard];
  if (stream.epoch != version.epoch) return std::nullopt;
  std::vector<ReplicaId> replicas;
  for (const auto& each : stream.awaited) {
    if (each.copied < version) replicas.push_back(each.replica);
  }
  return replicas;
}

Sender::Follower* Sender::follower_on(const std::string& node, Shard shard) {
  for (auto& follower : streams_[shard].followers) {
    if (follower.replica.node == node) return &follower;
  }
  return nullptr;
}

std::optional<Replicate> Sender::next_for(const std::string& node) {
  auto& peer = peers_[node];
  if (peer.awaited) return std::nullopt;
  Draft draft;
  if (peer.transfer) add_part(draft, peer);
  // The first shard rotates, so that the last shards do not always wait behind busy ones.
  first_shard_ += 37;
  for (std::size_t offset = 0; offset < shard_count; ++offset) {
    const auto shard = static_cast<Shard>((first_shard_ + offset) % shard_count);
    if (auto* follower = follower_on(node, shard)) add_to(draft, peer, shard, *follower);
  }
  auto& message = draft.message;
  if (message.shards.empty() && message.histories.empty() && message.parts.empty()) {
    peer.failing_since.reset();
    return std::nullopt;
  }
  peer.awaited = true;
  peer.store = message.store;
  peer.sent_data = !message.writes.empty() || !message.parts.empty();
  bytes_sent_ += draft.write_bytes + draft.transfer_bytes;
  return std::move(message);
}

void Sender::add_to(Draft& draft, Peer& peer, Shard shard, Follower& follower) {
  auto& message = draft.message;
  message.store = follower.replica.store;
  // A copy is read before it is replaced.
  if (follower.state == State::unread && store_.lineage(shard).covers(follower.divergence.version))
    follower.state = State::compared;
  if (follower.state == State::unknown) {
    message.shards.push_back(shard);
  } else if (follower.state == State::following) {
    const auto& unsent = streams_[shard].unsent;
    auto next = std::ranges::lower_bound(unsent, follower.copied, {}, version_before);
    if (next == unsent.end() || draft.write_bytes >= limits_.message_bytes) return;
    message.shards.push_back(shard);
    for (; next != unsent.end() && draft.write_bytes < limits_.message_bytes; ++next) {
      draft.write_bytes += size_of(next->write.batch);
      message.writes.push_back(next->write);
    }
  } else if (follower.state == State::diverged) {
    message.histories[shard] = store_.lineage(shard).own;
  } else if (follower.state == State::compared && !peer.transfer &&
             draft.transfer_bytes < limits_.message_bytes) {
    peer.transfer.emplace(store_, shard, std::exchange(follower.divergence, {}), limits_.key_bytes);
    follower.state = State::transferring;
    follower.copied = peer.transfer->version();
    add_part(draft, peer);
  }
}

void Sender::add_part(Draft& draft, Peer& peer) {
  const auto& part =
      draft.message.parts.emplace_back(peer.transfer->next_part(limits_.message_bytes));
  draft.transfer_bytes += size_of(part.batch);
  if (!part.last) return;
  draft.message.shards.push_back(part.shard);
  peer.transfer.reset();
}

bool Sender::acknowledge(const std::string& node, const Result<Replicated>& answer, Time now) {
  auto& peer = peers_[node];
  peer.awaited = false;
  if (!answer) {
    probe<"a transfer is cut off">(peer.transfer.has_value());
    peer.transfer.reset();
    peer.failing_since = peer.failing_since.value_or(now);
    for (const Shard shard : all_shards()) {
      if (auto* follower = follower_on(node, shard)) follower->state = State::unknown;
    }
    return false;
  }
  bool taken = true;
  for (const auto& [shard, version] : answer->versions) {
    auto* follower = follower_on(node, shard);
    if (follower == nullptr || follower->replica.store != peer.store) continue;
    taken &= note_version(shard, *follower, version);
  }
  for (const auto& [shard, divergence] : answer->divergences) {
    auto* follower = follower_on(node, shard);
    if (follower == nullptr || follower->state != State::diverged) continue;
    const bool covered = store_.lineage(shard).covers(divergence.version);
    probe<"a follower's copy must be read first">(!covered);
    follower->state = covered ? State::compared : State::unread;
    follower->divergence = divergence;
  }
  // A node whose disk refuses every write may still answer questions.
  if (taken && peer.sent_data) peer.failing_since.reset();
  return taken;
}

// Gives false if the follower was sent something that it did not take.
bool Sender::note_version(Shard shard, Follower& follower, Position copied) {
  const bool refused = (follower.state == State::transferring && copied != follower.copied) ||
                       (follower.state == State::following && copied == follower.copied);
  auto& stream = streams_[shard];
  follower.copied = copied;
  follower.state = state_at(shard, copied);
  if (follower.state == State::following) {
    const auto next = std::ranges::lower_bound(stream.unsent, copied, {}, version_before);
    for (auto& each : stream.awaited) {
      if (each.replica == follower.replica) each.copied = copied;
    }
    follower.behind_since = next == stream.unsent.end() ? std::nullopt : std::optional{next->at};
  }
  drop_acknowledged(stream);
  probe<"a follower refuses what it is sent">(refused);
  return !refused;
}

Sender::State Sender::state_at(Shard shard, Position copied) const {
  const auto& stream = streams_[shard];
  const auto version = store_.head(shard).version;
  probe<"a follower is ahead of its owner">(copied > version);
  if (copied > version) return State::ahead;
  // A transfer may bring a copy past writes that have yet to be noted here.
  const bool has_all_noted =
      copied.epoch == version.epoch && copied.sequence >= stream.last_sequence;
  const bool fits =
      has_all_noted || std::ranges::binary_search(stream.unsent, copied, {}, version_before);
  return fits ? State::following : State::diverged;
}

bool Sender::is_behind(const std::string& node) const {
  const auto is_waiting = [&](const Follower& follower) {
    return follower.replica.node == node && follower.state != State::following &&
           !follower.is_unread();
  };
  return unsent_bytes_ > limits_.message_bytes ||
         std::ranges::any_of(streams_, [&](const Stream& stream) {
           return std::ranges::any_of(stream.followers, is_waiting);
         });
}

bool Sender::has_unread() const {
  return std::ranges::any_of(streams_, [](const Stream& stream) {
    return std::ranges::any_of(stream.followers, &Follower::is_unread);
  });
}

ReplicationReport Sender::report(Time now) const {
  ReplicationReport report{.bytes_sent = bytes_sent_};
  for (const Shard shard : all_shards()) {
    const auto& stream = streams_[shard];
    for (const auto& follower : stream.followers) {
      const bool following = follower.state == State::following;
      const auto awaited = std::ranges::find(stream.awaited, follower.replica, &Awaited::replica);
      report.by_shard[shard].followers.push_back(
          {.replica = follower.replica,
           .following = following,
           .complete = following && follower.copied == store_.head(shard).version,
           .lag = now - follower.behind_since.value_or(now),
           .has_all_shown = awaited != stream.awaited.end() && awaited->copied >= awaited->since,
           .unread = follower.is_unread()});
    }
  }
  for (const auto& [node, peer] : peers_) {
    if (peer.failing_since) report.failing_since[node] = *peer.failing_since;
  }
  return report;
}

}  // namespace serene
