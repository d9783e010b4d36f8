#include "actors/control/routing.hpp"

#include <fmt/format.h>

#include <set>

#include "actors/host/redirects.hpp"

namespace serene {
namespace {

std::string describe_missing(const Context& node, const std::vector<Shard>& missing) {
  std::set<std::string> owners;
  for (const Shard shard : missing) owners.insert(node.ownership.owner(shard));
  owners.erase("");
  auto text = fmt::format("{} of {} shards {} unreachable just now", missing.size(), shard_count,
                          missing.size() == 1 ? "is" : "are");
  if (!owners.empty()) text += fmt::format(" (node {})", fmt::join(owners, ", "));
  const auto blocked_reason = node.blocked_reason();
  return blocked_reason ? fmt::format("{}; node {}: {}", text, node.self.name, *blocked_reason)
                        : text;
}

// One command's way to the owners of some shards.
struct Scatter : std::enable_shared_from_this<Scatter> {
  Scatter(BasicCall asked, Command sent) : call{std::move(asked)}, command{std::move(sent)} {}

  void send(const std::vector<Shard>& shards) {
    if (shards.empty()) return finish_round();
    const auto& node = call.node();
    std::map<std::string, std::vector<Shard>> by_owner;
    if (knows_owners(node)) {
      untried_peers.clear();
      for (const Shard shard : shards) by_owner[node.ownership.owner(shard)].push_back(shard);
    } else {
      if (untried_peers.empty()) untried_peers = node.reachable_peers.get();
      if (untried_peers.empty()) {
        return call.respond(fail(ErrorCode::no_node, describe_missing(node, shards)));
      }
      // Each peer in turn takes the shards that it owns, and declines the rest.
      by_owner[untried_peers.extract(untried_peers.begin()).value()] = shards;
    }
    unanswered = by_owner.size();
    for (const auto& [owner, share] : by_owner) {
      call.self.ask_node(owner, Serve{command, share}, fetch_timeout,
                         [self = shared_from_this(), share](Result<Served> served) {
                           self->collect(share, std::move(served));
                         });
    }
  }

  void collect(const std::vector<Shard>& share, Result<Served> served) {
    if (!served && !can_do_without(served.error())) return call.respond(fail(served.error()));
    const auto& unserved = served ? served->declined : share;
    gathered.missing.insert(gathered.missing.end(), unserved.begin(), unserved.end());
    if (served && unserved.size() < share.size())
      gathered.parts.push_back(std::move(served->reply));
    if (--unanswered == 0) finish_round();
  }

  // One node's own trouble, such as a full disk, must not keep readers from the other nodes.
  bool can_do_without(const Error& error) const {
    const bool only_reads = !deadline && call.node().settings().nodes.size() > 1;
    return error.code == ErrorCode::out_of_reach || (only_reads && is_our_fault(error.code));
  }

  void finish_round() {
    if (!gathered.missing.empty() && !untried_peers.empty())
      return send(std::exchange(gathered.missing, {}));
    if (gathered.missing.empty() || !deadline)
      return call.guarded([&] { then(std::move(gathered)); });
    if (call.self.now() >= *deadline) {
      return call.respond(
          fail(ErrorCode::unavailable, describe_missing(call.node(), gathered.missing)));
    }
    call.self.after(call.node().environment.timing.check_every / 5, [self = shared_from_this()] {
      self->send(std::exchange(self->gathered.missing, {}));
    });
  }

  BasicCall call;
  Command command;
  std::optional<Time> deadline;  // until when missing shards are asked again
  std::function<void(Gathered<std::string>)> then;
  Gathered<std::string> gathered;
  std::size_t unanswered = 0;
  std::set<std::string> untried_peers;
};

}  // namespace

bool knows_owners(const Context& node) {
  return !node.etcd_lost || node.ownership.confirmed(node.now()) ||
         node.settings().nodes.size() == 1;
}

std::vector<std::string> warnings_about(const Context& node, const std::vector<Shard>& missing) {
  if (missing.empty()) return {};
  return {"the answer is incomplete: " + describe_missing(node, missing)};
}

void scatter(const BasicCall& call, const Command& command, const std::vector<Shard>& shards,
             Unserved unserved, std::function<void(Gathered<std::string>)> then) {
  const auto& timing = call.node().environment.timing;
  const auto takeover = timing.presence + timing.lease + timing.margin + 15 * timing.check_every;
  const auto state = std::make_shared<Scatter>(call, command);
  if (unserved == Unserved::wait) state->deadline = call.self.now() + takeover;
  state->then = std::move(then);
  state->send(shards);
}

void pass_to_owner(const BasicCall& call, const Command& command, Shard shard) {
  scatter(call, command, {shard}, Unserved::wait, [call](Gathered<std::string> gathered) {
    call.respond(std::move(gathered.parts.front()));
  });
}

void broadcast(const BasicCall& call, const Command& command, bool only_this_node, Duration timeout,
               const std::function<void(const std::vector<NodePart<std::string>>&)>& then) {
  const auto parts = std::make_shared<std::vector<NodePart<std::string>>>();
  for (const auto& each : call.node().settings().nodes) {
    if (!only_this_node || each.name == call.node().self.name) parts->push_back({&each});
  }
  const auto unanswered = std::make_shared<std::size_t>(parts->size());
  for (auto& part : *parts) {
    call.self.ask_node(
        part.node->name, Serve{command}, timeout,
        [call, then, parts, unanswered, &part](Result<Served> served) {
          part.reply = std::move(served).map([](Served&& all) { return std::move(all.reply); });
          if (--*unanswered == 0) call.guarded([&] { then(*parts); });
        });
  }
}

}  // namespace serene
