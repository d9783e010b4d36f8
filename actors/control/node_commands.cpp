#include <fmt/format.h>

#include "actors/control/routing.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

constexpr Duration long_timeout = 10min;

Json node_json(const NodeSettings& node, bool up, std::size_t shards, const ClusterReport& cluster,
               const std::string& blocked_reason) {
  return {{"name", node.name},
          {"up", up},
          {"egress", or_null(node.egress)},
          {"shards", shards},
          {"standby_shards", cluster.standby_shards},
          {"draining", cluster.draining},
          {"trouble", or_null(blocked_reason)}};
}

void route_nodes(const Call& call) {
  ask_nodes(call, call.node().world.timing.presence, [](const Call& asked, const auto& parts) {
    Reply all;
    for (const auto& [node, reply] : parts) {
      all.rows.push_back(reply ? reply->rows.front()
                               : dump(node_json(*node, false, 0, {}, reply.error().message)));
    }
    asked.respond(std::move(all));
  });
}

void serve_nodes(const Call& call) {
  const auto show = [](const Call& asked, const ClusterReport& cluster) {
    const auto& node = asked.node();
    const auto shards = node.ownership.confirmed(node.now()) ? node.ownership.serving().size() : 0;
    asked.answer(node_json(node.self, true, shards, cluster, node.blocked_reason().value_or("")));
  };
  if (!call.node().clustered()) return show(call, {});
  call.self.ask(DescribeCluster{}, call.then<ClusterReport>(show));
}

void route_drain(const Call& call) {
  const auto name = call.command.argument("name");
  if (std::ranges::count(call.node().settings.nodes, name, &NodeSettings::name) == 0) {
    throw Failure{ErrorCode::not_found, fmt::format("no node is named {}", in_quotes(name))};
  }
  if (!call.node().clustered())
    throw Failure{ErrorCode::unavailable, "no other node can take the shards"};
  call.self.ask_node(name, Serve{call.command}, long_timeout,
                     call.then<Served>([](const Call& asked, Served served) {
                       asked.respond(std::move(served.reply));
                     }));
}

void serve_drain(const Call& call) {
  call.self.ask(Drain{}, call.then<Nothing>([](const Call& asked, Nothing) {
    asked.answer(
        {{"name", asked.node().self.name}, {"shards", asked.node().ownership.serving().size()}});
  }));
}

void list_keys(const Call& call, bool rotate) {
  call.self.ask(ListKeys{rotate},
                call.then<std::vector<KeyReport>>([](const Call& asked, const auto& keys) {
                  Reply reply;
                  for (const auto& [key_id, state, signs_from, retires_at] : keys) {
                    reply.rows.push_back(dump({{"key_id", key_id},
                                               {"state", state},
                                               {"signs_from", to_rfc3339(signs_from)},
                                               {"retires_at", or_null(retires_at)}}));
                  }
                  asked.respond(std::move(reply));
                }));
}

// A node that is away would go on serving a directory without the new key when it returns.
void route_rotate(const Call& call) {
  const auto& node = call.node();
  const auto reachable = node.reachable_peers.get();
  auto warned = call;
  warned.respond = [respond = call.respond,
                    away = node.settings.nodes.size() - 1 - reachable.size()](Result<Reply> reply) {
    if (reply && away > 0) {
      reply->warnings.push_back(fmt::format(
          "{} of the nodes will publish the new key only once they are back in reach", away));
    }
    respond(std::move(reply));
  };
  list_keys(warned, true);
}

void route_backup(const Call& call) {
  if (!std::filesystem::path{call.command.argument("dir")}.is_absolute()) {
    throw Failure{ErrorCode::usage, "the folder of a backup must be an absolute path"};
  }
  ask_nodes(call, long_timeout, [](const Call& asked, const auto& parts) {
    auto reply = concatenated(parts);
    if (!reply.warnings.empty()) {
      reply.error = Error{ErrorCode::unavailable,
                          fmt::format("{}", fmt::join(std::exchange(reply.warnings, {}), "; "))};
    }
    asked.respond(std::move(reply));
  });
}

void serve_backup(const Call& call) {
  const auto& name = call.node().self.name;
  const auto data = std::filesystem::path{call.command.argument("dir")} / name;
  call.node().world.disk.back_up(
      store_folder(data), call.self.resuming(call.then<Nothing>([=](const Call& asked, Nothing) {
        asked.answer({{"node", name}, {"path", data.string()}});
      })));
}

}  // namespace

CommandHandlers node_commands() {
  return {{"nodes", route_nodes, serve_nodes},
          {"drain", route_drain, serve_drain},
          {"keys", [](const Call& call) { list_keys(call, false); }},
          {"keys rotate", route_rotate},
          {"backup", route_backup, serve_backup}};
}

}  // namespace serene
