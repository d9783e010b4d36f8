#include <fmt/format.h>
#include <set>

#include "actors/control/routing.hpp"
#include "base/config/changes.hpp"
#include "base/config/values.hpp"
#include "base/text.hpp"
#include "messages/commands/nodes.hpp"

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

void gather_nodes(const BasicCall& call, bool only_this_node,
                  const std::function<void(Nodes)>& then) {
  ask_nodes(Call<ListNodes>{call}, only_this_node, call.node().environment.timing.reply,
            [then](const auto& /*asked*/, const auto& parts) {
              Nodes nodes;
              for (const auto& [node, reply] : parts) {
                nodes.push_back(reply ? reply->rows.at(0)
                                      : view::Node{.name = node->name,
                                                   .egress = node->egress,
                                                   .trouble = reply.error().message});
                if (!reply) nodes.back().api = api_address(*node);
                nodes.back().ipv6_egress = node->ipv6_egress;
              }
              keep_only_differing_settings(nodes);
              then(std::move(nodes));
            });
}

void route_nodes(const Call<ListNodes>& call) {
  gather_nodes(call, call.request.only_this_node, [call](Nodes nodes) {
    Reply<view::Node> reply{std::move(nodes)};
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
    call.reply(reply);
  });
}

void show_node(const Call<ListNodes>& call, const ClusterReport& cluster) {
  const auto& node = call.node();
  std::vector<std::string> settings;
  for (const auto& [name, value] : compared_values(node.settings()))
    settings.push_back(fmt::format("{} = {}", name, in_quotes(value)));
  const auto is_ours = [&](const auto& lost) {
    return node.ownership.owner(lost.first) == node.self.name;
  };
  call.answer({.name = node.self.name,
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

void serve_nodes(const Call<ListNodes>& call) {
  if (!call.node().clustered()) return show_node(call, {.unprotected_shards = shard_count});
  call.self.ask(DescribeCluster{}, call.then<ClusterReport>(show_node));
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

void wait_until(const Call<WaitUntilSafe>& call, Time deadline) {
  gather_nodes(call, /*only_this_node=*/false, [call, deadline](Nodes nodes) {
    const auto reason = why_unsafe(nodes);
    if (!reason) return call.reply({std::move(nodes)});
    if (call.self.now() >= deadline)
      throw Failure{ErrorCode::unavailable, "not safe yet: " + *reason};
    call.self.after(call.node().environment.timing.check_every / 2,
                    [=] { wait_until(call, deadline); });
  });
}

void route_wait(const Call<WaitUntilSafe>& call) {
  if (call.request.timeout > WaitUntilSafe::longest) {
    throw Failure{ErrorCode::usage, "the timeout is at most " + describe(WaitUntilSafe::longest)};
  }
  wait_until(call, call.self.now() + call.request.timeout);
}

void route_drain(const Call<DrainNode>& call) {
  const auto& name = call.request.name;
  if (std::ranges::count(call.node().settings().nodes, name, &NodeSettings::name) == 0) {
    throw Failure{ErrorCode::not_found, "no node is named " + in_quotes(name)};
  }
  if (!call.node().clustered()) {
    throw Failure{ErrorCode::unavailable, "no other node can take the shards"};
  }
  call.self.ask_node(name, Serve{command_of(call.request)}, long_timeout,
                     call.then<Served>([](const auto& asked, Served served) {
                       asked.respond(std::move(served.reply));
                     }));
}

void serve_drain(const Call<DrainNode>& call) {
  call.self.ask(Drain{}, call.then<Nothing>([](const auto& asked, Nothing) {
    asked.answer({asked.node().self.name, asked.node().ownership.serving().size()});
  }));
}

void route_losses(const Call<ListLosses>& call) {
  if (!call.node().clustered()) return call.reply({});
  if (!call.node().ownership.confirmed(call.self.now()))
    throw Failure{ErrorCode::no_node, call.node().trouble().value_or("etcd is out of reach")};
  call.self.ask(DescribeCluster{},
                call.then<ClusterReport>([](const auto& asked, const auto& cluster) {
                  Reply<view::Loss> reply;
                  for (const auto& [shard, losses] : cluster.losses) {
                    for (const auto& loss : losses) {
                      view::Loss shown{shard, asked.node().ownership.owner(shard), {}, loss.until};
                      if (loss.from != Time{}) shown.missing_from = loss.from;
                      for (const auto& holder : loss.holders) shown.last_on.push_back(holder.node);
                      reply.rows.push_back(std::move(shown));
                    }
                  }
                  asked.reply(reply);
                }));
}

void route_write_off(const Call<WriteOffLosses>& call) {
  if (!call.node().clustered()) return call.answer({});
  call.self.ask(WriteOff{}, call.then<std::size_t>([](const auto& asked, std::size_t shards) {
    asked.answer({shards});
  }));
}

using Keys = std::vector<view::Key>;

void route_keys(const Call<ShowKeys>& call) {
  call.self.ask(ListKeys{}, call.then<Keys>([](const auto& asked, Keys keys) {
    asked.reply({std::move(keys)});
  }));
}

// A node that is away would go on serving a directory without the new key when it returns.
void route_rotate(const Call<RotateKeys>& call) {
  const auto away =
      call.node().settings().nodes.size() - 1 - call.node().reachable_peers.get().size();
  call.self.ask(ListKeys{.rotate = true}, call.then<Keys>([away](const auto& asked, Keys keys) {
    Reply<view::Key> reply{std::move(keys)};
    if (away > 0) {
      reply.warnings.push_back(fmt::format(
          "{} of the nodes will publish the new key only once they are back in reach", away));
    }
    asked.reply(reply);
  }));
}

void route_backup(const Call<BackUp>& call) {
  if (!std::filesystem::path{call.request.dir}.is_absolute()) {
    throw Failure{ErrorCode::usage, "the folder of a backup must be an absolute path"};
  }
  ask_nodes(call, /*only_this_node=*/false, long_timeout, [](const auto& asked, const auto& parts) {
    const auto reply = concatenated(parts);
    if (reply.warnings.empty()) return asked.reply(reply);
    throw Failure{ErrorCode::unavailable, fmt::format("{}", fmt::join(reply.warnings, "; "))};
  });
}

void serve_backup(const Call<BackUp>& call) {
  const auto& name = call.node().self.name;
  const auto data = std::filesystem::path{call.request.dir} / name;
  const auto done =
      call.then<Nothing>([=](const auto& asked, Nothing) { asked.answer({name, data.string()}); });
  call.node().environment.disk.back_up(store_folder(data), call.self.resuming(done));
}

}  // namespace

CommandHandlers node_commands() {
  return {
      handler<ListNodes>(route_nodes, serve_nodes),
      handler<DrainNode>(route_drain, serve_drain),
      handler<ShowKeys>(route_keys, nullptr),
      handler<RotateKeys>(route_rotate, nullptr),
      handler<BackUp>(route_backup, serve_backup),
      handler<WaitUntilSafe>(route_wait, nullptr),
      handler<ListLosses>(route_losses, nullptr),
      handler<WriteOffLosses>(route_write_off, nullptr),
  };
}

}  // namespace serene
