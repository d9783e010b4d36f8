#pragma once

#include <functional>
#include <optional>

#include "messages/interfaces.hpp"
#include "model/settings.hpp"
#include "net/etcd/coordinator.hpp"
#include "net/fetch/transport.hpp"
#include "net/signing/key_ring.hpp"
#include "sandbox/parser.hpp"
#include "storage/disk.hpp"

namespace serene {

// Connects to the RPC server of another node.
class Dialer {
 public:
  virtual ~Dialer() = default;

  // Returns at once, and calls back on any thread. The handle goes down when the connection ends.
  virtual void dial(const NodeSettings& peer, std::function<void(Result<RpcServerActor>)> done) = 0;
};

// The pace of the ownership protocol. A dead node's shards are served again after at most
// presence + lease + margin and two checks.
struct Timing {
  Duration check_every = 1s;
  Duration presence = 3s;  // how long etcd lists a node that has fallen silent
  Duration lease = 6s;     // how long a confirmed check allows fetching
  Duration margin = 1s;    // what a successor waits beyond the lease
  Duration reply = 5s;     // how long a peer may take to answer, and each step of a handover
};

// One run of the machine. Its start is read off the clock, and so moves when that is set.
struct Boot {
  std::uint64_t id = 0;  // zero if it is not known
  Time at;
  SERENE_FIELDS(id, at)
};

// All that a node's actors know of the world. Tests substitute it to run them in virtual time.
struct Environment {
  Clock& clock;
  Transport& transport;
  Parser& parser;
  Disk& disk;
  std::function<std::optional<KeyRing>()> load_keys;
  std::function<void(const KeyRing&)> save_keys;
  std::uint64_t incarnation = 0;       // random, and new at each start
  Coordinator* coordinator = nullptr;  // these two only in a cluster
  Dialer* dialer = nullptr;
  Timing timing;
  ReplicationLimits replication;
  Boot boot;
};

}  // namespace serene
