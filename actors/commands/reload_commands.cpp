#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "actors/commands/routing.hpp"
#include "config/changes.hpp"
#include "config/config.hpp"
#include "messages/commands/nodes.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

void throw_if_any_refused(const std::vector<NodePart<Reply<view::Reloaded>>>& parts) {
  for (const auto& [node, reply] : parts) {
    if (reply || reply.error().code != ErrorCode::bad_config) continue;
    throw Failure{ErrorCode::bad_config,
                  fmt::format("node {}: {}", node->name, reply.error().message)};
  }
}

// Every node checks its file before any applies one.
Task<ReplyTo<Reload>> route_reload(const Call<Reload>& call) {
  const auto timeout = call.node().environment.timing.reply;
  const bool alone = call.request.only_this_node;
  throw_if_any_refused(co_await ask_nodes(call, Reload{.only_check = true}, alone, timeout));
  const auto parts = co_await ask_nodes(call, call.request, alone, timeout);
  throw_if_any_refused(parts);
  co_return concatenated(parts);
}

ReplyTo<Reload> serve_reload(const Call<Reload>& call) {
  auto& node = call.node();
  const auto& running = node.settings();
  const auto wanted = read_settings(running.source);
  auto next = reloaded(running, wanted);
  const view::Reloaded outcome{node.self.name, differences(running, next),
                               differences(next, wanted)};
  if (call.request.only_check) {
    value_or_throw(RequestLog{}.open(next.request_log));
    return call.reply_with(outcome);
  }
  value_or_throw(node.request_log.open(next.request_log));
  if (!outcome.changed.empty()) node.live_settings.set(std::move(next));
  spdlog::info("reloaded changed={} needs_restart={}",
               in_quotes(fmt::format("{}", fmt::join(outcome.changed, ", "))),
               in_quotes(fmt::format("{}", fmt::join(outcome.needs_restart, ", "))));
  return call.reply_with(outcome);
}

}  // namespace

CommandHandlers reload_commands() {
  return {handler<Reload>(route_reload, serve_reload)};
}

}  // namespace serene
