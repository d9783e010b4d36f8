#include "actors/node/change_log.hpp"

#include <spdlog/spdlog.h>

#include "messages/commands/feeds.hpp"
#include "messages/commands/hosts.hpp"
#include "messages/commands/nodes.hpp"
#include "messages/commands/table.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// From the answer, since a request may hold a private feed's secret. A token is never among them.
std::string details_of(const Json& row) {
  std::string details;
  for (const auto* key : {"url", "host", "name", "scope", "paused_until", "gap", "path", "level"}) {
    const auto value = row.find(key);
    if (value == row.end() || value->is_null()) continue;
    details += fmt::format(
        " {}={}", key, in_quotes(value->is_string() ? value->get<std::string>() : value->dump()));
  }
  return details;
}

template <class C>
std::string hosts_in(const Command& given) {
  const auto request = decode<C>(given.request);
  return " host=" + in_quotes(request.host ? request.host->host() : every_host);
}

// Of the commands that may have done a part of their work, although they failed.
std::string subject_of(const Command& given) {
  if (given.name == PauseHost::command) return hosts_in<PauseHost>(given);
  if (given.name == ResumeHost::command) return hosts_in<ResumeHost>(given);
  if (given.name == DrainNode::command)
    return " name=" + in_quotes(decode<DrainNode>(given.request).name);
  if (given.name == BackUp::command) return " path=" + in_quotes(decode<BackUp>(given.request).dir);
  return "";
}

}  // namespace

void log_shell_change(const Command& given, const Result<std::string>& reply) {
  std::string_view command = given.name;
  if (command == AddFeeds::command) command = ImportList::command;
  if (command == RemoveFeeds::command) command = UnsubscribeList::command;
  const auto spec = std::ranges::find(control_commands(), command, &CommandSpec::name);
  if (spec == control_commands().end() || spec->route.method.empty() ||
      spec->route.method == "GET" || command == "ack" || command == "wait")
    return;
  const auto rows = reply && spec->reply_in ? spec->reply_in(*reply).rows : std::vector<Json>{};
  spdlog::info("shell_change command={} outcome={}{}", in_quotes(command),
               reply ? "done" : name_of(reply.error().code),
               !rows.empty()                                            ? details_of(rows.front())
               : !reply && reply.error().code == ErrorCode::unavailable ? subject_of(given)
                                                                        : "");
}

}  // namespace serene
