#include "base/config/changes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/config/values.hpp"

namespace serene {
namespace {

std::string listed(const std::vector<std::string>& items) {
  return fmt::format("{}", fmt::join(items, ", "));
}

void add_nodes_and_groups(const Settings& settings, bool with_paths, SettingValues& values) {
  for (const auto& [suffix, gap] : settings.host_groups)
    values["[[host_group]] " + suffix] = gap ? spell_exactly(*gap) : "host_gap";
  for (const auto& node : settings.nodes) {
    const auto prefix = "[[node]] " + node.name + " ";
    for (const auto& [key, endpoint] :
         {std::pair{"address", node.address}, {"api", node.api}, {"public", node.public_pages}}) {
      if (endpoint) values[prefix + key] = to_text(*endpoint);
    }
    values[prefix + "egress"] =
        node.ipv6_egress.empty() ? node.egress : node.egress + ", " + node.ipv6_egress;
    values[prefix + "bind"] = node.bind;
    values[prefix + "on_demand_bind"] = node.on_demand_bind;
    if (with_paths) values[prefix + "data"] = node.data;
  }
}

}  // namespace

SettingValues values_of(const Settings& settings, bool with_paths) {
  const auto& bot = settings.bot;
  const auto& etcd = settings.etcd;
  const auto& fetch = settings.fetch;
  SettingValues values{
      {"[bot] name", bot.name},
      {"[bot] version", bot.version},
      {"[bot] url", bot.url},
      {"[bot] contact", bot.contact},
      {"[bot] signature_form", bot.signature_form == AgentForm::string ? "string" : "dictionary"},
      {"[bot] signature_agent", bot.signature_agent},
      {"[cluster] etcd", listed(etcd.endpoints)},
      {"[cluster] etcd_prefix", etcd.prefix},
      {"[cluster] etcd_user", etcd.user},
      {"[cluster] give_up_after", spell_exactly(settings.give_up_after)},
      {"[cluster] rebuild_after", spell_exactly(settings.rebuild_after)},
      {"[fetch] host_gap", spell_exactly(fetch.host_gap)},
      {"[fetch] min_interval", spell_exactly(fetch.min_interval)},
      {"[fetch] max_interval", spell_exactly(fetch.max_interval)},
      {"[fetch] shortest_interval", spell_exactly(fetch.shortest_interval)},
      {"[fetch] usual_interval", spell_exactly(fetch.usual_interval)},
      {"[fetch] allow_networks", listed(fetch.allow_networks)},
      {"[fetch] name_servers", listed(fetch.name_servers)},
      {"[fetch] memory_budget", std::to_string(fetch.memory_budget)},
      {"[fetch] sandbox", fetch.sandbox_required ? "required" : "optional"},
      {"[events] retention", spell_exactly(settings.events.retention)},
      {"[events] disk_budget", std::to_string(settings.events.disk_budget)},
      {"[content] embed_hosts", listed(settings.embed_hosts)},
      {"[websub] callback_url", settings.websub_callback}};
  if (with_paths) {
    values.insert({{"[cluster] secrets", settings.secrets},
                   {"[cluster] etcd_ca", etcd.ca},
                   {"[cluster] etcd_certificate", etcd.certificate},
                   {"[cluster] etcd_key", etcd.key},
                   {"[cluster] etcd_password_file", etcd.password_file},
                   {"[fetch] ca_file", fetch.ca_file},
                   {"[log] requests", settings.request_log}});
  }
  add_nodes_and_groups(settings, with_paths, values);
  return values;
}

std::vector<std::string> differences(const Settings& before, const Settings& after) {
  auto old_values = values_of(before, /*with_paths=*/true);
  std::vector<std::string> names;
  for (const auto& [name, value] : values_of(after, /*with_paths=*/true)) {
    const auto old = old_values.extract(name);
    if (!old || old.mapped() != value) names.push_back(name);
  }
  for (const auto& [name, value] : old_values) names.push_back(name);
  return names;
}

Settings reloaded(Settings running, const Settings& wanted) {
  // The nodes of a cluster compare their gaps as they join.
  if (running.etcd.endpoints.empty()) running.fetch.host_gap = wanted.fetch.host_gap;
  for (const auto interval : {&FetchSettings::min_interval, &FetchSettings::max_interval,
                              &FetchSettings::shortest_interval, &FetchSettings::usual_interval}) {
    running.fetch.*interval = wanted.fetch.*interval;
  }

  running.events = wanted.events;
  running.embed_hosts = wanted.embed_hosts;
  running.request_log = wanted.request_log;
  return running;
}

}  // namespace serene
