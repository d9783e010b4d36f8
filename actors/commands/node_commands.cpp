#include <fmt/format.h>
#include <set>

#include "actors/commands/routing.hpp"
#include "config/changes.hpp"
#include "config/values.hpp"
#include "messages/commands/nodes.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr Duration long_timeout = 10min;

using Nodes = std::vector<view::Node>;

// A listener on every interface is reached at the host by which the node's peers know it.
std::string api_address(const NodeSettings& node) {
  if (!node.api) return "";
  return to_text(is_unspecified(node.api->host) && node.address
                     ? Endpoint{node.address->host, node.api->port}
                     : *node.api);
}

// Each node has listed all its settings.
void keep_only_differing_settings(Nodes& nodes) {
  std::multiset<std::string> all;
  for (const auto& node : nodes)
    all.insert(node.differing_settings.begin(), node.differing_settings.end());
  const auto up = std::ranges::count(nodes, true, &view::Node::up);
  for (auto& node : nodes) {
    std::erase_if(node.differing_settings,
                  [&](const auto& setting) { return std::cmp_equal(all.count(setting), up); });
  }
}

Task<Nodes> gather_nodes(const BasicCall& call, bool only_this_node) {
  Nodes nodes;
  const auto parts =
      co_await ask_nodes(call, ListNodes{}, only_this_node, call.node().environment.timing.reply);
  for (const auto& [node, reply] : parts) {
    nodes.push_back(reply ? reply->rows.at(0)
                          : view::Node{.name = node->name,
                                       .egress = node->egress,
                                       .trouble = reply.error().message});
    if (!reply) nodes.back().api = api_address(*node);
    nodes.back().ipv6_egress = node->ipv6_egress;
  }
  keep_only_differing_settings(nodes);
  co_return nodes;
}

Task<ReplyTo<ListNodes>> route_nodes(const Call<ListNodes>& call) {
  Reply<view::Node> reply{co_await gather_nodes(call, call.request.only_this_node)};
  for (const auto& node : reply.rows) {
    if (!node.differing_settings.empty())
      reply.warnings.push_back(
          fmt::format("node {} has {}", node.name, fmt::join(node.differing_settings, "; ")));
    if (node.given_up_shards > 0 && !call.request.only_this_node) {
      reply.warnings.push_back(
          fmt::format("{} shards of node {} may lack events; `losses` says which",
                      node.given_up_shards, node.name));
    }
  }
  co_return reply;
}

Task<ReplyTo<ListNodes>> serve_nodes(const Call<ListNodes>& call) {
  const auto& node = call.node();
  ClusterReport cluster{.unprotected_shards = shard_count};
  if (node.clustered()) cluster = co_await call.ask(DescribeCluster{});
  std::vector<std::string> settings;
  for (const auto& [name, value] : compared_values(node.settings()))
    settings.push_back(fmt::format("{} = {}", name, in_quotes(value)));
  const auto is_ours = [&](const auto& lost) {
    return node.ownership.owner(lost.first) == node.self.name;
  };
  co_return call.reply_with(
      {.name = node.self.name,
       .up = true,
       .egress = node.self.egress,
       .shards = node.ownership.confirmed(node.now()) ? node.ownership.serving().size() : 0,
       .standby_shards = cluster.standby_shards,
       .draining = cluster.draining,
       .trouble = node.trouble().value_or(""),
       .version = SERENE_VERSION,
       .unprotected_shards = cluster.unprotected_shards,
       .moving_shards = cluster.moving_shards,
       .replication_lag_seconds = cluster.replication_lag,
       .replicated_bytes = cluster.replicated_bytes,
       .api = api_address(node.self),
       .differing_settings = std::move(settings),
       .given_up_shards =
           static_cast<std::size_t>(std::ranges::count_if(cluster.losses, is_ours))});
}

std::optional<std::string> why_unsafe(const Nodes& nodes) {
  std::size_t served = 0;
  for (const auto& node : nodes) {
    if (!node.trouble.empty())
      return fmt::format("node {} is not ready: {}", node.name, node.trouble.c_str());
    served += node.shards;
  }
  if (served != shard_count) return fmt::format("{} of {} shards are served", served, shard_count);
  const auto staying =
      std::ranges::count_if(nodes, [](const auto& node) { return !node.draining; });
  for (const auto& node : nodes) {
    if (nodes.size() > 1 && node.unprotected_shards + node.moving_shards > 0) {
      return fmt::format("node {} has {} unprotected and {} moving shards", node.name,
                         node.unprotected_shards, node.moving_shards);
    }
    // The owners take a moment to notice that their standby is draining.
    if (node.draining && node.standby_shards > 0 && staying > 1) {
      return fmt::format("node {} is draining, and still has {} copies", node.name,
                         node.standby_shards);
    }
  }
  return std::nullopt;
}

Task<ReplyTo<WaitUntilSafe>> route_wait(const Call<WaitUntilSafe>& call) {
  if (call.request.timeout > WaitUntilSafe::longest) {
    throw Failure{ErrorCode::usage, "the timeout is at most " + describe(WaitUntilSafe::longest)};
  }
  for (const auto deadline = call.self.now() + call.request.timeout;;) {
    auto nodes = co_await gather_nodes(call, /*only_this_node=*/false);
    const auto reason = why_unsafe(nodes);
    if (!reason) co_return {std::move(nodes)};
    if (call.self.now() >= deadline)
      throw Failure{ErrorCode::unavailable, "not safe yet: " + *reason};
    co_await call.self.sleep(call.node().environment.timing.check_every / 2);
  }
}

template <class C>
Task<EncodedReply> to_named_node(const Call<C>& call) {
  const auto& name = call.request.name;
  if (std::ranges::count(call.node().settings().nodes, name, &NodeSettings::name) == 0) {
    throw Failure{ErrorCode::not_found,
                  "no node is named " + in_quotes(name) + "; `nodes` lists them"};
  }
  if (!call.node().clustered()) {
    throw Failure{ErrorCode::unavailable,
                  "a single node keeps all its shards; to stop or restart its polling, use pause "
                  "--all or resume --all"};
  }
  co_return value_or_throw(
      co_await call.self.ask_node(name, Serve{command_of(call.request)}, long_timeout))
      .reply;
}

Task<ReplyTo<DrainNode>> serve_drain(const Call<DrainNode>& call) {
  co_await call.ask(Drain{});
  co_return call.reply_with({call.node().self.name, call.node().ownership.serving().size()});
}

Task<ReplyTo<UndrainNode>> serve_undrain(const Call<UndrainNode>& call) {
  co_await call.ask(Drain{.undo = true});
  co_return call.reply_with({call.node().self.name, call.node().ownership.serving().size()});
}

Task<ReplyTo<ListLosses>> route_losses(const Call<ListLosses>& call) {
  if (!call.node().clustered()) co_return {};
  if (!call.node().ownership.confirmed(call.self.now()))
    throw Failure{ErrorCode::no_node, call.node().trouble().value_or("etcd is out of reach")};
  const auto cluster = co_await call.ask(DescribeCluster{});
  Reply<view::Loss> reply;
  for (const auto& [shard, losses] : cluster.losses) {
    for (const auto& loss : losses) {
      view::Loss shown{shard, call.node().ownership.owner(shard), {}, loss.until};
      if (loss.from != Time{}) shown.missing_from = loss.from;
      for (const auto& holder : loss.holders) shown.last_on.push_back(holder.node);
      reply.rows.push_back(std::move(shown));
    }
  }
  co_return reply;
}

Task<ReplyTo<WriteOffLosses>> route_write_off(const Call<WriteOffLosses>& call) {
  if (!call.node().clustered()) co_return call.reply_with({});
  co_return call.reply_with({co_await call.ask(WriteOff{})});
}

Task<ReplyTo<ShowKeys>> route_keys(const Call<ShowKeys>& call) {
  co_return {co_await call.ask(ListKeys{})};
}

// A node that is away would go on serving a directory without the new key when it returns.
Task<ReplyTo<RotateKeys>> route_rotate(const Call<RotateKeys>& call) {
  const auto away =
      call.node().settings().nodes.size() - 1 - call.node().health.peers_in_reach().size();
  Reply<view::Key> reply{co_await call.ask(ListKeys{.rotate = true})};
  if (away > 0) {
    reply.warnings.push_back(fmt::format(
        "{} of the nodes will publish the new key only once they are back in reach", away));
  }
  co_return reply;
}

Task<ReplyTo<BackUp>> route_backup(const Call<BackUp>& call) {
  if (!std::filesystem::path{call.request.dir}.is_absolute()) {
    throw Failure{ErrorCode::usage, "the folder of a backup must be an absolute path"};
  }
  const auto reply =
      concatenated(co_await ask_nodes(call, call.request, /*only_this_node=*/false, long_timeout));
  if (reply.warnings.empty()) co_return reply;
  std::vector<std::string> written;
  written.reserve(reply.rows.size());
  for (const auto& copy : reply.rows) written.push_back(copy.path + " on node " + copy.node);
  throw Failure{
      ErrorCode::unavailable,
      fmt::format(
          "the backup is incomplete: {}; it wrote {}, so repeat it with a new folder",
          fmt::join(reply.warnings, "; "),
          written.empty() ? "nothing" : fmt::format("only {}", fmt::join(written, " and ")))};
}

Task<ReplyTo<BackUp>> serve_backup(const Call<BackUp>& call) {
  const auto& name = call.node().self.name;
  const auto data = std::filesystem::path{call.request.dir} / name;
  value_or_throw(co_await call.self.wait_for<Result<Nothing>>([&](auto done) {
    call.node().environment.disk.back_up(store_folder(data), std::move(done));
  }));
  co_return call.reply_with({name, data.string()});
}

}  // namespace

CommandHandlers node_commands() {
  return {
      handler<ListNodes>(route_nodes, serve_nodes),
      handler<DrainNode>(to_named_node<DrainNode>, serve_drain),
      handler<UndrainNode>(to_named_node<UndrainNode>, serve_undrain),
      handler<ShowKeys>(route_keys, nullptr),
      handler<RotateKeys>(route_rotate, nullptr),
      handler<BackUp>(route_backup, serve_backup),
      handler<WaitUntilSafe>(route_wait, nullptr),
      handler<ListLosses>(route_losses, nullptr),
      handler<WriteOffLosses>(route_write_off, nullptr),
  };
}

}  // namespace serene
