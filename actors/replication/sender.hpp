#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "messages/cluster_requests.hpp"
#include "storage/transfers.hpp"

namespace serene {

// The owner's side of copying. A follower that is current is sent each write, in order, from
// memory. Any other is asked where it diverges, and is sent a transfer. A write holds a poll's
// entries together with its validators, so a follower that lags causes a repeat and never a gap.
class Sender {
 public:
  Sender(const Store& store, const ReplicationLimits& limits);

  // Takes every write to an open shard, in order.
  void note(ShardWrite write, Time now);

  // Gives true if any of them is new.
  bool set_followers(Shard shard, const Followers& followers, Time now);

  // The awaited replicas that lack a version. Gives nothing until the followers of its epoch are
  // set.
  std::optional<std::vector<ReplicaId>> lacking(Shard shard, Position version) const;

  // The next message for a node, if there is anything to send and the last one has been answered.
  std::optional<Replicate> next_for(const std::string& node);
  // Gives false if the node took none of it, so that the next message should wait a while.
  bool acknowledge(const std::string& node, const Result<Replicated>& answer, Time now);

  // Whether the node has more coming than new writes, which are worth gathering for a moment.
  bool is_behind(const std::string& node) const;

  // Whether some follower waits for its copy to be read.
  bool has_unread() const;

  ReplicationReport report(Time now) const;

 private:
  enum class State : std::uint8_t {
    unknown,       // its version has to be asked for
    following,     // the writes in memory continue from its version
    diverged,      // they do not, so its divergence has to be asked for
    unread,        // it has writes that must be carried into the shard first
    compared,      // its transfer can start
    transferring,  // and has
    ahead,         // it has a higher epoch, so the shard is about to be lost or claimed again
  };

  struct Follower {
    ReplicaId replica;
    State state = State::unknown;
    Position copied;  // or, while transferring, about to be
    std::optional<Time> behind_since;
    Divergence divergence;

    bool is_unread() const { return state == State::unread || state == State::ahead; }
  };

  struct Unsent {
    ShardWrite write;
    Time at;
  };

  struct Awaited {
    ReplicaId replica;
    Position since;  // what was shown before then may have been shown without it
    Position copied;
  };

  struct Stream {
    std::uint64_t epoch = 0;  // of the followers
    std::vector<Awaited> awaited;
    std::deque<Unsent> unsent;  // writes that some follower has not acknowledged
    std::size_t bytes = 0;
    std::uint64_t last_sequence = 0;  // the shard's, after the last write that was noted
    std::vector<Follower> followers;
  };

  struct Peer {
    bool awaited = false;
    std::optional<OutgoingTransfer> transfer;  // one that has more parts to send
    std::optional<Time> failing_since;
    std::uint64_t store = 0;  // to which the awaited message went
    bool sent_data = false;   // it held more than questions
  };

  struct Draft;

  void set_awaited(Shard shard, const Followers& followers);
  Follower* follower_on(const std::string& node, Shard shard);
  void add_to(Draft& draft, Peer& peer, Shard shard, Follower& follower);
  void add_part(Draft& draft, Peer& peer);
  bool note_version(Shard shard, Follower& follower, Position copied);
  State state_at(Shard shard, Position copied) const;
  void drop_acknowledged(Stream& stream);
  void drop_longest_stream();

  const Store& store_;
  ReplicationLimits limits_;
  PerShard<Stream> streams_;
  std::map<std::string, Peer> peers_;
  std::size_t unsent_bytes_ = 0;
  std::uint64_t bytes_sent_ = 0;
  Shard first_shard_ = 0;
};

}  // namespace serene
