#include "actors/commands/routing.hpp"

#include <fmt/format.h>

#include <set>

#include "actors/host/redirects.hpp"

namespace serene {
namespace {

std::string describe_missing(const Context& node, const std::vector<Shard>& missing) {
  // Their next owners are named in the table well before they serve them, and are not to blame.
  std::set<std::string> away;
  const auto in_reach = node.health.peers_in_reach();
  for (const auto& each : node.settings().nodes) {
    if (each.name != node.self.name && !in_reach.contains(each.name)) away.insert(each.name);
  }
  auto text = fmt::format("{} of {} shards {} unreachable just now", missing.size(), shard_count,
                          missing.size() == 1 ? "is" : "are");
  if (!away.empty()) text += fmt::format(" (node {})", fmt::join(away, ", "));
  const auto blocked_reason = node.blocked_reason();
  return blocked_reason ? fmt::format("{}; node {}: {}", text, node.self.name, *blocked_reason)
                        : text;
}

using Shares = std::map<std::string, std::vector<Shard>>;

// A node that does not know the owners gives the shards to each peer in turn, which takes those
// that it owns and declines the rest.
Shares shares_of(const Context& node, const std::vector<Shard>& shards,
                 std::set<std::string>& untried_peers) {
  Shares shares;
  if (knows_owners(node)) {
    untried_peers.clear();
    for (const Shard shard : shards) shares[node.ownership.owner(shard)].push_back(shard);
    return shares;
  }
  if (untried_peers.empty()) untried_peers = node.health.peers_in_reach();
  if (untried_peers.empty()) throw Failure{ErrorCode::no_node, describe_missing(node, shards)};
  shares[untried_peers.extract(untried_peers.begin()).value()] = shards;
  return shares;
}

// One node's own trouble, such as a full disk, must not keep readers from the other nodes.
bool can_do_without(const Context& node, const Error& error, Unserved unserved) {
  const bool only_reads = unserved == Unserved::skip && node.settings().nodes.size() > 1;
  return error.code == ErrorCode::out_of_reach || (only_reads && is_our_fault(error.code));
}

Task<> gather_from(const BasicCall& call, const std::string& owner, const std::vector<Shard>& share,
                   const Command& command, Unserved unserved, Gathered<EncodedReply>& gathered) {
  auto served = co_await call.self.ask_node(owner, Serve{command, share}, fetch_timeout);
  if (!served && !can_do_without(call.node(), served.error(), unserved))
    throw Failure{served.error()};
  const auto& missing = served ? served->declined : share;
  gathered.missing.insert(gathered.missing.end(), missing.begin(), missing.end());
  if (served && missing.size() < share.size()) gathered.parts.push_back(std::move(served->reply));
}

}  // namespace

bool knows_owners(const Context& node) {
  return !node.health.has(Problem::etcd_out_of_reach) || node.ownership.confirmed(node.now()) ||
         node.settings().nodes.size() == 1;
}

std::vector<std::string> warnings_about(const Context& node, const std::vector<Shard>& missing) {
  if (missing.empty()) return {};
  return {"the answer is incomplete: " + describe_missing(node, missing)};
}

Task<Gathered<EncodedReply>> scatter(const BasicCall& call, Command command,
                                     std::vector<Shard> shards, Unserved unserved) {
  const auto& node = call.node();
  const auto& timing = node.environment.timing;
  const auto end_of_takeover =
      node.now() + timing.presence + timing.lease + timing.margin + 15 * timing.check_every;
  Gathered<EncodedReply> gathered{.missing = std::move(shards)};
  std::set<std::string> untried_peers;
  while (!gathered.missing.empty()) {
    const auto shares = shares_of(node, std::exchange(gathered.missing, {}), untried_peers);
    std::vector<Task<>> asking;
    for (const auto& [owner, share] : shares)
      asking.push_back(gather_from(call, owner, share, command, unserved, gathered));
    co_await when_all(call.self, std::move(asking));
    if (gathered.missing.empty() || !untried_peers.empty()) continue;
    if (unserved == Unserved::skip) break;
    if (node.now() >= end_of_takeover)
      throw Failure{ErrorCode::unavailable, describe_missing(node, gathered.missing)};
    co_await call.self.sleep(timing.check_every / 5);
  }
  co_return gathered;
}

Task<EncodedReply> pass_to_owner(const BasicCall& call, Command command, Shard shard) {
  auto gathered = co_await scatter(call, std::move(command), {shard}, Unserved::wait);
  co_return std::move(gathered.parts.front());
}

}  // namespace serene
