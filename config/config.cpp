#include "config/config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "config/table.hpp"
#include "config/values.hpp"
#include "util/files.hpp"
#include "util/suggestion.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_config_bytes = 1'000'000;

std::vector<SectionNames> known_names() {
  const auto& table = settings_table();
  std::vector<SectionNames> names(table.sections.size());
  std::ranges::transform(table.sections, names.begin(), &SettingsSection<Settings>::names);
  names.insert(names.end(), {table.host_group.names(), table.platform.names(), table.node.names()});
  return names;
}

GivenSection overridden(GivenSection section, const GivenSection& variables) {
  for (const auto& [key, value] : variables.values) section.values.insert_or_assign(key, value);
  if (section.place.empty()) section.place = variables.place;
  return section;
}

template <class Holder>
void read_section(const SettingsSection<Holder>& section, const GivenSection& given, Holder& holder,
                  bool all_have_defaults = false) {
  const auto require = [&](std::string_view key) {
    if (!given.has(key))
      given.refuse(key, fmt::format("{} needs \"{}\"", section.names().title(), key));
  };
  for (const auto& setting : section.settings) {
    if (setting.rules.required && !all_have_defaults) require(setting.key);
    const auto value = given.values.find(setting.key);
    if (value == given.values.end()) continue;
    if (!setting.rules.needs.empty()) require(setting.rules.needs);
    setting.field.read(holder, value->second);
  }
}

void add_host_group(const GivenSection& given, std::vector<HostGroup>& groups) {
  HostGroup group;
  read_section(settings_table().host_group, given, group);
  if (std::ranges::count(groups, group.suffix, &HostGroup::suffix) > 0)
    given.refuse("suffix", fmt::format("\"{}\" already has a group", group.suffix));
  groups.push_back(std::move(group));
}

bool on_one_machine(const NodeSettings& left, const NodeSettings& right) {
  return &left == &right || left.address->host == right.address->host ||
         (is_loopback(left.address->host) && is_loopback(right.address->host));
}

// `nodes` ends with the node that the section describes.
void refuse_clashes(const GivenSection& given, const std::vector<NodeSettings>& nodes) {
  const auto& node = nodes.back();
  std::map<std::string, std::string> listeners;
  for (const auto& other : nodes) {
    if (&other != &node && other.name == node.name) {
      given.refuse("name", fmt::format("there is already a node \"{}\"", node.name));
    }
    if (!on_one_machine(node, other)) continue;
    // Containers on one machine each have their own folders and ports behind `address`.
    const bool apart = &other != &node && given.has("listen");
    if (&other != &node && other.data == node.data && !apart) {
      given.refuse("data", fmt::format("node \"{}\" already uses this folder", other.name));
    }
    for (const auto& [key, endpoint] :
         {std::pair{"address", other.address}, std::pair{"api", other.api},
          std::pair{"public", other.public_pages}}) {
      if (!endpoint || (apart && key != std::string_view{"address"})) continue;
      const auto [user, is_new] =
          listeners.emplace(to_text(*endpoint), fmt::format("{} of node \"{}\"", key, other.name));
      if (!is_new)
        given.refuse(key, fmt::format("{} is already the {}", user->first, user->second));
    }
  }
}

void add_node(const GivenSection& given, NodeSettings node, Settings& settings) {
  read_section(settings_table().node, given, node, settings.has_default_node);
  if (node.address && is_unspecified(node.address->host)) {
    given.refuse(
        "address",
        "address must be one that the other nodes and the shell can dial; to bind another, "
        "set listen");
  }
  settings.nodes.push_back(std::move(node));
  refuse_clashes(given, settings.nodes);
  if (settings.nodes.size() > 1 && settings.etcd.endpoints.empty()) {
    given.refuse("name", R"(several nodes need etcd: add etcd = ["http://HOST:2379"] )"
                         "under [cluster]");
  }
}

// Its folder holds the secrets too, so that keeping the one folder keeps everything.
void add_default_node(const GivenSection& variables, Settings& settings) {
  settings.has_default_node = true;
  NodeSettings defaults{
      .name = "local", .listen = Endpoint{"127.0.0.1", 0}, .data = fs::absolute("serenebot-data")};
  if (settings.source.default_node_has_api) defaults.api = {"127.0.0.1", 8201};
  add_node(variables, std::move(defaults), settings);
  auto& data = settings.nodes.front().data;
  if (settings.secrets.empty()) settings.secrets = data / "secrets";
  data /= "store";
}

void add_listed_nodes(const std::vector<GivenSection>& listed, const GivenSection& variables,
                      Settings& settings) {
  for (const auto& given : listed) {
    const bool is_own = listed.size() == 1 ||
                        (given.has("name") && given.values.at("name").text == settings.source.node);
    add_node(is_own ? overridden(given, variables) : given, {}, settings);
  }
  if (settings.secrets.empty())
    settings.secrets = (settings.source.file.parent_path() / "secrets").lexically_normal();
}

// What no one setting can check by itself.
void refuse_contradictions(const Settings& settings,
                           std::map<std::string_view, GivenSection>& given) {
  if (const auto& fetch = settings.fetch; fetch.min_interval > fetch.max_interval) {
    given["fetch"].refuse(given["fetch"].has("max_interval") ? "max_interval" : "min_interval",
                          fmt::format("min_interval ({}) must not be longer than max_interval ({})",
                                      describe(fetch.min_interval), describe(fetch.max_interval)));
  }
  if (settings.has_default_node && !settings.etcd.endpoints.empty()) {
    given["cluster"].refuse(
        "etcd",
        "a cluster must list its nodes: add a [[node]] with name, address, egress and data");
  }
  const auto has_public = [](const NodeSettings& node) { return node.public_pages.has_value(); };
  if (!settings.websub_callback.empty() && std::ranges::none_of(settings.nodes, has_public)) {
    given["websub"].refuse(
        "callback_url", R"(hubs call back at a node's public listener: add public = "HOST:PORT" )"
                        "to a [[node]], or set SERENEBOT_NODE_PUBLIC");
  }
}

enum class Wanted : std::uint8_t { all, addresses };

Settings parse(std::string_view text, SettingsSource source, Wanted wanted) {
  auto names = known_names();
  if (wanted == Wanted::addresses)
    std::erase_if(names,
                  [](const auto& each) { return each.name != "cluster" && each.name != "node"; });
  auto in_file = given_in_file(text, source.file, names, wanted == Wanted::addresses);
  auto variables = given_in_environment(source.environment, names);
  if (!source.file.empty()) source.file = fs::absolute(source.file);

  Settings settings{.source = std::move(source)};
  std::map<std::string_view, GivenSection> given;
  for (const auto& section : settings_table().sections) {
    const std::string name{section.name};
    in_file[name].resize(1);
    given[section.name] = overridden(in_file[name].front(), variables[name]);
    read_section(section, given[section.name], settings);
  }
  for (const auto& group : in_file["host_group"]) add_host_group(group, settings.host_groups);
  if (variables.contains("host_group"))
    add_host_group(variables["host_group"], settings.host_groups);
  if (variables.contains("platform")) in_file["platform"].push_back(variables["platform"]);
  for (const auto& platform : in_file["platform"])
    read_section(settings_table().platform, platform, settings.platforms.emplace_back());
  if (in_file["node"].empty()) {
    add_default_node(variables["node"], settings);
  } else {
    add_listed_nodes(in_file["node"], variables["node"], settings);
  }
  refuse_contradictions(settings, given);
  return settings;
}

Settings read(SettingsSource source, Wanted wanted) {
  std::error_code ignored;
  const bool absent = fs::symlink_status(source.file, ignored).type() == fs::file_type::not_found;
  if (absent && source.file_may_be_absent) return parse("", std::move(source), wanted);
  const auto text = read_file(source.file, most_config_bytes);
  if (!text) {
    throw Failure{ErrorCode::bad_config,
                  text.error().message + "; name the configuration with --config FILE"};
  }
  // A file that vanishes must not turn its settings back into the defaults at the next reload.
  source.file_may_be_absent = false;
  return parse(*text, std::move(source), wanted);
}

}  // namespace

Settings read_settings(SettingsSource source) {
  return read(std::move(source), Wanted::all);
}

Settings read_addresses(SettingsSource source) {
  return read(std::move(source), Wanted::addresses);
}

Settings parse_settings(std::string_view text, SettingsSource source) {
  return parse(text, std::move(source), Wanted::all);
}

const NodeSettings& configured_node(const Settings& settings, std::string_view name) {
  if (name.empty() && settings.nodes.size() == 1) return settings.nodes.front();
  const auto found = std::ranges::find(settings.nodes, name, &NodeSettings::name);
  if (found != settings.nodes.end()) return *found;
  const auto names = node_names(settings);
  auto problem = fmt::format("the configuration has no node {}; {}", in_quotes(name),
                             suggestion(name, {names.begin(), names.end()}));
  if (name.empty()) problem = fmt::format("name one of the nodes: {}", fmt::join(names, ", "));
  if (settings.has_default_node) {
    problem = fmt::format("no configuration here lists a node {}; name its file with --config FILE",
                          in_quotes(name));
  }
  throw Failure{ErrorCode::usage, problem};
}

std::vector<std::string> node_names(const Settings& settings) {
  std::vector<std::string> names(settings.nodes.size());
  std::ranges::transform(settings.nodes, names.begin(), &NodeSettings::name);
  return names;
}

}  // namespace serene
