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

// One row for each value that a setting has on any node.
Task<ReplyTo<ListSettings>> route_settings(const Call<ListSettings>& call) {
  auto reply = concatenated(co_await ask_nodes(call, call.request, /*only_this_node=*/false,
                                               call.node().environment.timing.reply));
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> nodes;
  for (const auto& row : std::exchange(reply.rows, {}))
    nodes[{row.name, row.value}].push_back(row.nodes.at(0));
  for (const auto& [setting, names] : nodes)
    reply.rows.push_back({setting.first, setting.second, names});
  co_return reply;
}

std::string log_level() {
  for (const auto level : SetLogLevel::levels()) {
    if (spdlog::level::from_str(std::string{level}) == spdlog::get_level())
      return std::string{level};
  }
  return "";
}

ReplyTo<ListSettings> serve_settings(const Call<ListSettings>& call) {
  auto values = all_values(call.node().settings());
  values["log-level"] = log_level();
  Reply<view::Setting> reply;
  for (const auto& [name, value] : values)
    reply.rows.push_back({name, value, {call.node().self.name}});
  return reply;
}

Task<ReplyTo<SetLogLevel>> route_log_level(const Call<SetLogLevel>& call) {
  co_return concatenated(co_await ask_nodes(call, call.request, /*only_this_node=*/false,
                                            call.node().environment.timing.reply));
}

ReplyTo<SetLogLevel> serve_log_level(const Call<SetLogLevel>& call) {
  // A log that falls silent says why, whatever the levels are.
  spdlog::set_level(spdlog::level::info);
  spdlog::info("log_level_changed level={}", in_quotes(call.request.level));
  spdlog::set_level(spdlog::level::from_str(call.request.level));
  return call.reply_with({call.node().self.name, log_level()});
}

}  // namespace

CommandHandlers settings_commands() {
  return {handler<Reload>(route_reload, serve_reload),
          handler<ListSettings>(route_settings, serve_settings),
          handler<SetLogLevel>(route_log_level, serve_log_level)};
}

}  // namespace serene
