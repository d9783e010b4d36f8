#include "cli/standalone/standalone.hpp"

#include <algorithm>

#include "base/config/config.hpp"
#include "base/url.hpp"
#include "cli/output/views.hpp"
#include "cli/signals.hpp"
#include "cli/standalone/serving_node.hpp"
#include "net/signing/secrets.hpp"

namespace serene {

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

int run_node(const Invocation& call) {
  const auto settings = read_settings(call.config_file());
  const auto& own = node_named(settings, call.value("name"));
  catch_stop_signals();
  const ServingNode node{settings, own};
  while (sleep_unless_stopped(1s)) node.throw_if_failed();
  return 0;
}

int run_check(const Invocation& call, const Console& console) {
  const auto url = value_or_throw(Url::from_pasted(call.value("url")));
  const auto reply = check_feed(optional_settings(call), url.text());
  for (const auto& warning : reply.warnings) console.note("warning: " + warning);
  if (reply.rows.empty() && reply.error) throw Failure{*reply.error};
  auto verdict = Json::parse(reply.rows.at(0));
  if (reply.error) verdict["error"] = to_json(*reply.error);
  show(console, verdict);
  return reply.error ? exit_status(reply.error->code) : 0;
}

}  // namespace serene
