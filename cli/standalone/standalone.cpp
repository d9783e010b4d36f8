#include "cli/standalone/standalone.hpp"

#include <spdlog/spdlog.h>

#include "cli/output/views.hpp"
#include "cli/shell/shell.hpp"
#include "cli/signals.hpp"
#include "cli/standalone/serving_node.hpp"
#include "cli/standalone/settings.hpp"
#include "config/config.hpp"
#include "config/values.hpp"
#include "messages/commands/events.hpp"
#include "messages/commands/nodes.hpp"
#include "net/signing/key_ring.hpp"
#include "net/signing/secrets.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace serene {

namespace {

// Nothing if the check did not get as far as robots.txt.
Json robots_decision(const Result<Checked>& checked) {
  if (checked) return "allowed";
  const auto code = checked.error().code;
  if (code == ErrorCode::host_paused || code == ErrorCode::blocked_address) return {};
  return code == ErrorCode::robots_disallowed ? "disallowed" : "allowed";
}

void show_way_in(const Settings& settings, Endpoint api, const Console& console) {
  if (is_unspecified(api.host)) api.host = "localhost";
  show(console, {{"status_page", "http://" + to_text(api) + "/"},
                 {"token_file", api_token_file(settings.secrets).string()}});
}

// Someone who tried `run` and moved on to `node` must not have events kept for `run` for ever.
void forget_run_if_idle(const Execute& execute, Duration retention) {
  std::ignore = attempt([&] {
    for (const auto& consumer : run(execute, ListConsumers{}).rows) {
      const auto unread_since = consumer.oldest_unread_at.value_or(end_of_time);
      if (consumer.name != consumer_of_run || unread_since + retention > time_now()) continue;
      run(execute, RemoveConsumer{consumer.name});
      spdlog::warn("consumer_removed name={} unread={}", consumer.name, consumer.lag);
    }
    return Nothing{};
  });
}

// With no secrets at hand, a check signs with a throwaway key and so creates nothing.
Settings settings_for_check(const Invocation& call) {
  auto settings = settings_for_one_off(call);
  if (settings.has_default_node && !load_key_ring(settings.secrets)) settings.secrets.clear();
  return settings;
}

}  // namespace

Client connect(const Invocation& call) {
  const auto settings = settings_for(call);
  if (call.has("node")) configured_node(settings, call.value("node"));
  return {settings, call.value("node")};
}

void log_as_server(const Invocation& call) {
  if (!call.has("log-level")) spdlog::set_level(spdlog::level::info);
}

void note_borrowed_name(const Settings& settings, const Console& console) {
  if (!settings.has_default_node || settings.bot.name != BotSettings{}.name) return;
  console.note(fmt::format("note: fetching as {}, with a signing key that is not published.",
                           settings.bot.user_agent()));
  console.note(fmt::format(
      "note: unless you are {}, set [bot] in a file, or SERENEBOT_BOT_NAME and SERENEBOT_BOT_URL.",
      settings.bot.name));
}

int run_init(const Invocation& call, const Console& console) {
  const auto settings = settings_for(call);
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

int run_node(const Invocation& call, const Console& console) {
  log_as_server(call);
  const auto settings = settings_for(call);
  const auto& own = configured_node(settings, call.value("name"));
  if (settings.has_default_node) create_secrets(settings.secrets, node_names(settings));
  catch_stop_signals();
  catch_reload_signal();
  ServingNode node{settings, own};
  note_borrowed_name(settings, console);
  if (own.api && !call.has("name")) show_way_in(settings, *own.api, console);
  for (Time next_look_at_run; sleep_unless_stopped(1s);) {
    node.throw_if_failed();
    node.follow_the_clock();
    if (settings.has_default_node && time_now() >= next_look_at_run) {
      next_look_at_run = time_now() + 1min;
      forget_run_if_idle(node.executor(), node.settings().events.retention);
    }
    if (!take_reload_request()) continue;
    const auto outcome = node.executor()(command_of(Reload{.only_this_node = true}));
    if (!outcome) spdlog::error("reload_failed error={}", in_quotes(outcome.error().message));
  }
  return 0;
}

int run_check(const Invocation& call, const Console& console) {
  const auto url = value_or_throw(Url::from_pasted(call.value("url")));
  const auto checked = check_feed(settings_for_check(call), url);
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
