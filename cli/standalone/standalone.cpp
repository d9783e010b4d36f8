#include "cli/standalone/standalone.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "base/config/config.hpp"
#include "base/text.hpp"
#include "base/url.hpp"
#include "cli/output/views.hpp"
#include "cli/shell/shell.hpp"
#include "cli/signals.hpp"
#include "cli/standalone/serving_node.hpp"
#include "messages/commands/nodes.hpp"
#include "net/signing/secrets.hpp"

namespace serene {

namespace {

// Nothing if the check did not get as far as robots.txt.
Json robots_decision(const Result<Checked>& checked) {
  if (checked) return "allowed";
  const auto code = checked.error().code;
  if (code == ErrorCode::host_paused || code == ErrorCode::blocked_address) return {};
  return code == ErrorCode::robots_disallowed ? "disallowed" : "allowed";
}

}  // namespace

Client connect(const Invocation& call) {
  const auto settings = read_settings(call.config_file());
  if (call.has("node")) configured_node(settings, call.value("node"));
  return {settings, call.value("node")};
}

void log_as_server(const Invocation& call) {
  if (!call.has("log-level")) spdlog::set_level(spdlog::level::info);
}

Settings optional_settings(const Invocation& call) {
  auto settings = call.has("config") ? read_settings(call.config_file()) : Settings{};
  std::ranges::copy(call.values("allow-network"),
                    std::back_inserter(settings.fetch.allow_networks));
  return settings;
}

int run_init(const Invocation& call, const Console& console) {
  const auto settings = read_settings(call.config_file());
  auto created = Json::array();
  for (const auto& file : create_secrets(settings.secrets, node_names(settings))) {
    created.push_back(file.string());
  }
  show(console, {{"secrets", settings.secrets.string()}, {"created", created}});
  return 0;
}

int open_shell(const Invocation& call, const Console& console) {
  auto client = connect(call);
  return run_shell(
      std::bind_front(&Client::execute, &client), [&] { return client.node(); }, console);
}

int run_node(const Invocation& call, const Console& /*console*/) {
  log_as_server(call);
  const auto settings = read_settings(call.config_file());
  const auto& own = configured_node(settings, call.value("name"));
  catch_stop_signals();
  catch_reload_signal();
  ServingNode node{settings, own};
  while (sleep_unless_stopped(1s)) {
    node.throw_if_failed();
    node.follow_the_clock();
    if (!take_reload_request()) continue;
    const auto outcome = node.executor()(command_of(Reload{.only_this_node = true}));
    if (!outcome) spdlog::error("reload_failed error={}", in_quotes(outcome.error().message));
  }
  return 0;
}

int run_check(const Invocation& call, const Console& console) {
  const auto url = value_or_throw(Url::from_pasted(call.value("url")));
  const auto checked = check_feed(optional_settings(call), url);
  const auto feed = checked.value_or(Checked{});
  std::optional<Error> error;
  if (!checked) error = checked.error();
  if (checked && feed.entries == 0) error = {ErrorCode::not_a_feed, "the feed lists no entries"};
  Json verdict{{"url", url.text()},
               {"fit", !error},
               {"verdict", error ? "unfit: " + error->message : "fit for the catalogue"},
               {"robots", robots_decision(checked)},
               {"format", or_null(feed.format)},
               {"title", or_null(feed.title)},
               {"entries", feed.entries},
               {"warnings", feed.warnings}};
  if (error) verdict["error"] = json_of(*error);
  show(console, verdict);
  return error ? exit_status(error->code) : 0;
}

}  // namespace serene
