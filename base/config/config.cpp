#include "base/config/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/config/section.hpp"
#include "base/config/values.hpp"
#include "base/files.hpp"
#include "base/ip_address.hpp"
#include "base/promises.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "base/url.hpp"

namespace serene {
namespace {

constexpr std::size_t most_config_bytes = 1'000'000;
constexpr Duration ten_years = 3650 * one_day;

// Whether the text is short and has only ASCII letters and the `others`.
bool is_word(std::string_view text, std::string_view others) {
  constexpr std::size_t longest = 63;
  return !text.empty() && text.size() <= longest &&
         std::ranges::all_of(text, [&](unsigned char letter) {
           return (letter < 0x80 && std::isalpha(letter) != 0) ||
                  others.find(static_cast<char>(letter)) != std::string_view::npos;
         });
}

// It goes between brackets in User-Agent and between quotes in Signature-Agent.
bool is_url_for_header(const std::string& text) {
  return Url::parse(text) && text.find_first_of("()<>\"\\") == std::string::npos &&
         std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter <= '~'; });
}

bool is_contact(const std::string& text) {
  const auto at = text.find('@');
  return is_url_for_header(text) ||
         (at != std::string::npos && is_word(text.substr(0, at), "0123456789._+-") &&
          parse_host_name(text.substr(at + 1)));
}

bool is_unspecified(std::string_view address) {
  return address.find_first_not_of("0.:") == std::string_view::npos;
}

bool is_one_address(const std::string& text) {
  return is_ip_address(text) && !is_unspecified(text);
}

BotSettings read_bot(const Section& root) {
  const auto section =
      root.table("bot", {"name", "version", "url", "contact", "signature_form", "signature_agent"});
  const Shape url{"an http or https URL in ASCII, with no spaces, brackets or quotes",
                  is_url_for_header};
  BotSettings bot;
  section.read("name", bot.name,
               {"letters, - and _ only, so that robots.txt can name it",
                [](const auto& text) { return is_word(text, "-_"); }});
  section.read("version", bot.version,
               {R"(letters, digits and . _ + - only, such as "1.0")",
                [](const auto& text) { return is_word(text, "0123456789._+-"); }});
  section.read("url", bot.url, url);
  section.read("contact", bot.contact, {"an e-mail address or a URL", is_contact});
  section.read("signature_agent", bot.signature_agent, url);
  std::string form;
  section.read("signature_form", form, {R"("string" or "dictionary")", [](const auto& text) {
                                          return lower_case(text) == "string" ||
                                                 lower_case(text) == "dictionary";
                                        }});
  if (lower_case(form) == "dictionary") bot.signature_form = AgentForm::dictionary;
  return bot;
}

void read_cluster(const Section& root, Settings& settings) {
  const auto section = root.table(
      "cluster", {"secrets", "etcd", "etcd_prefix", "etcd_ca", "etcd_certificate", "etcd_key",
                  "etcd_user", "etcd_password_file", "give_up_after", "rebuild_after"});
  section.read_path("secrets", settings.secrets);
  section.read("give_up_after", settings.give_up_after, 1s, ten_years);
  section.read("rebuild_after", settings.rebuild_after, 0s, ten_years);

  auto& etcd = settings.etcd;
  section.read("etcd", etcd.endpoints,
               {R"(a URL with no path, such as "http://127.0.0.1:2379")", [](const auto& text) {
                  const auto url = Url::parse(text);
                  return url && url->target() == "/";
                }});
  for (auto& endpoint : etcd.endpoints) endpoint = Url::parse(endpoint)->origin();
  section.read("etcd_prefix", etcd.prefix,
               {R"(a key prefix that ends with a slash, such as "/serenebot/")",
                [](const std::string& text) { return text.ends_with('/'); }});
  section.read_path("etcd_ca", etcd.ca);
  section.read_path("etcd_certificate", etcd.certificate);
  section.read_path("etcd_key", etcd.key);
  if (section.has("etcd_certificate") || section.has("etcd_key")) {
    section.require({"etcd_certificate", "etcd_key"});
  }
  section.read("etcd_user", etcd.user,
               {"a user's name", [](const auto& text) { return !text.empty(); }});
  section.read_path("etcd_password_file", etcd.password_file);
  if (section.has("etcd_user") || section.has("etcd_password_file")) {
    section.require({"etcd_user", "etcd_password_file"});
  }
}

FetchSettings read_fetch(const Section& root) {
  const auto section = root.table(
      "fetch", {"host_gap", "min_interval", "max_interval", "shortest_interval", "usual_interval",
                "allow_networks", "ca_file", "name_servers", "memory_budget", "sandbox"});
  FetchSettings fetch;
  section.read("host_gap", fetch.host_gap, 0s, promised::longest_poll_crawl_delay);
  section.read("min_interval", fetch.min_interval, 1ms, ten_years);
  section.read("max_interval", fetch.max_interval, 1ms, ten_years);
  if (fetch.min_interval > fetch.max_interval) {
    section.refuse(section.has("max_interval") ? "max_interval" : "min_interval",
                   fmt::format("min_interval ({}) must not be longer than max_interval ({})",
                               describe(fetch.min_interval), describe(fetch.max_interval)));
  }
  section.read("shortest_interval", fetch.shortest_interval, 1ms, ten_years);
  section.read("usual_interval", fetch.usual_interval, 1ms, ten_years);
  section.read("allow_networks", fetch.allow_networks,
               {R"(a network such as "10.0.0.0/8")", is_network});
  section.read_path("ca_file", fetch.ca_file);
  section.read(
      "name_servers", fetch.name_servers,
      {R"(an IP address, with or without a port, such as "10.0.0.2:53")", [](const auto& text) {
         const auto endpoint = parse_endpoint(text);
         return is_ip_address(endpoint ? endpoint->host : text);
       }});
  section.read_size("memory_budget", fetch.memory_budget);
  if (fetch.memory_budget < promised::feed_bytes) {
    section.refuse("memory_budget",
                   fmt::format("memory_budget must be at least {}MB, to hold the largest feed",
                               promised::feed_bytes / 1'000'000));
  }
  std::string sandbox;
  section.read("sandbox", sandbox, {R"("required" or "optional")", [](const auto& text) {
                                      return lower_case(text) == "required" ||
                                             lower_case(text) == "optional";
                                    }});
  fetch.sandbox_required = lower_case(sandbox) != "optional";
  return fetch;
}

EventSettings read_events(const Section& root) {
  const auto section = root.table("events", {"retention", "disk_budget"});
  EventSettings events;
  section.read("retention", events.retention, 1s, ten_years);
  section.read_size("disk_budget", events.disk_budget);
  return events;
}

std::vector<std::string> read_embed_hosts(const Section& root) {
  std::vector<std::string> hosts;
  root.table("content", {"embed_hosts"})
      .read("embed_hosts", hosts,
            {R"(a host name such as "player.example.com", which covers its subdomains)",
             [](const auto& text) { return parse_host_name(text).has_value(); }});
  for (auto& host : hosts) host = *parse_host_name(host);
  return hosts;
}

std::string read_websub_callback(const Section& root, const std::vector<NodeSettings>& nodes) {
  const auto section = root.table("websub", {"callback_url"});
  std::string url;
  section.read("callback_url", url,
               {R"(a URL with no query, such as "https://example.com/bot/websub")",
                [](const std::string& text) {
                  return is_url_for_header(text) && text.find_first_of("?#%") == std::string::npos;
                }});
  if (url.empty()) return url;
  if (std::ranges::none_of(nodes, [](const auto& node) { return node.public_pages.has_value(); })) {
    section.refuse(
        "callback_url",
        R"(hubs call back at a node's public listener: add public = "HOST:PORT" to a [[node]])");
  }
  url = Url::parse(url)->text();
  return url.ends_with('/') ? url : url + "/";
}

std::vector<HostGroup> read_host_groups(const Section& root) {
  std::vector<HostGroup> groups;
  for (const auto& section : root.tables("host_group", {"suffix", "gap"})) {
    section.require({"suffix"});
    HostGroup group;
    section.read("suffix", group.suffix,
                 {R"(a host name such as "example.com", which covers its subdomains)",
                  [](const auto& text) { return parse_host_name(text).has_value(); }});
    group.suffix = *parse_host_name(group.suffix);
    if (std::ranges::count(groups, group.suffix, &HostGroup::suffix) > 0) {
      section.refuse("suffix", fmt::format("\"{}\" already has a group", group.suffix));
    }
    if (section.has("gap")) {
      section.read("gap", group.gap.emplace(), 0s, promised::longest_poll_crawl_delay);
    }
    groups.push_back(std::move(group));
  }
  return groups;
}

std::string read_bind(const Section& section, std::string_view key, std::string address) {
  section.read(key, address, {R"(an IP address of this machine, or "any")", [](const auto& text) {
                                return lower_case(text) == "any" || is_one_address(text);
                              }});
  return lower_case(address) == "any" ? "" : address;
}

void read_egress(const Section& section, NodeSettings& node) {
  const Shape shape{"the IP address that publishers see", is_one_address};
  if (!section.has_list("egress")) return section.read("egress", node.egress, shape);
  std::vector<std::string> addresses;
  section.read("egress", addresses, shape);
  const auto ipv6 = std::ranges::partition(
      addresses, [](const auto& text) { return IpAddress::parse(text)->is_v4(); });
  if (addresses.empty() || ipv6.size() > 1 || addresses.size() - ipv6.size() > 1) {
    section.refuse("egress",
                   "egress must be one address, or a list of one IPv4 and one IPv6 address");
  }
  node.egress = addresses.front();
  if (addresses.size() == 2) node.ipv6_egress = addresses.back();
}

NodeSettings read_node(const Section& section) {
  section.require({"name", "address", "egress", "data"});
  NodeSettings node;
  section.read("name", node.name,
               {"letters, digits, - and _ only, not starting with -", [](const std::string& text) {
                  return is_word(text, "0123456789-_") && !text.starts_with('-');
                }});
  section.read("address", node.address);
  if (is_unspecified(node.address->host)) {
    section.refuse("address", "address must be one that the other nodes and the shell can dial");
  }
  section.read("api", node.api);
  section.read("public", node.public_pages);
  read_egress(section, node);
  node.bind = read_bind(section, "bind", node.egress);
  node.ipv6_bind = node.ipv6_egress;
  node.on_demand_bind = read_bind(section, "on_demand_bind", node.bind);
  section.read_path("data", node.data);
  return node;
}

bool on_one_machine(const NodeSettings& left, const NodeSettings& right) {
  return left.address->host == right.address->host ||
         (is_loopback(left.address->host) && is_loopback(right.address->host));
}

// `nodes` ends with the node that the section describes.
void refuse_clashes(const Section& section, const std::vector<NodeSettings>& nodes) {
  const auto& node = nodes.back();
  std::map<std::string, std::string> listeners;
  for (const auto& other : nodes) {
    if (&other != &node && other.name == node.name) {
      section.refuse("name", fmt::format("there is already a node \"{}\"", node.name));
    }
    if (!on_one_machine(node, other)) continue;
    if (&other != &node && other.data == node.data) {
      section.refuse("data", fmt::format("node \"{}\" already uses this folder", other.name));
    }
    for (const auto& [key, endpoint] :
         {std::pair{"address", other.address}, std::pair{"api", other.api},
          std::pair{"public", other.public_pages}}) {
      if (!endpoint) continue;
      const auto [user, is_new] =
          listeners.emplace(to_text(*endpoint), fmt::format("{} of node \"{}\"", key, other.name));
      if (!is_new) {
        section.refuse(key, fmt::format("{} is already the {}", user->first, user->second));
      }
    }
  }
}

std::vector<NodeSettings> read_nodes(const Section& root, bool with_etcd) {
  std::vector<NodeSettings> nodes;
  for (const auto& section : root.tables("node", {"name", "address", "api", "public", "egress",
                                                  "bind", "on_demand_bind", "data"})) {
    nodes.push_back(read_node(section));
    refuse_clashes(section, nodes);
    if (nodes.size() > 1 && !with_etcd) {
      section.refuse("name", R"(several nodes need etcd: add etcd = ["http://HOST:2379"] )"
                             "under [cluster]");
    }
  }
  if (nodes.empty()) root.refuse("node", "add a [[node]] with name, address, egress and data");
  return nodes;
}

toml::table parse_toml(std::string_view text, const std::filesystem::path& file) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Failure{
        ErrorCode::bad_config,
        fmt::format("{}, line {}: {}. The file is TOML in UTF-8, with one key = \"value\" "
                    "a line",
                    file.string(), error.source().begin.line, error.description())};
  }
}

}  // namespace

Settings read_settings(const std::filesystem::path& file) {
  const auto text = read_file(file, most_config_bytes);
  if (!text) {
    throw Failure{ErrorCode::bad_config,
                  text.error().message + "; name the configuration with --config FILE"};
  }
  return parse_settings(*text, file);
}

Settings parse_settings(std::string_view text, const std::filesystem::path& file) {
  const auto table = parse_toml(text, file);
  const Section root{
      table,
      file,
      "the top level",
      {"bot", "cluster", "fetch", "events", "content", "log", "websub", "host_group", "node"}};
  Settings settings;
  settings.secrets = (std::filesystem::absolute(file).parent_path() / "secrets").lexically_normal();
  settings.file = std::filesystem::absolute(file);
  root.table("log", {"requests"}).read_path("requests", settings.request_log);
  settings.bot = read_bot(root);
  read_cluster(root, settings);
  settings.fetch = read_fetch(root);
  settings.events = read_events(root);
  settings.embed_hosts = read_embed_hosts(root);
  settings.host_groups = read_host_groups(root);
  settings.nodes = read_nodes(root, !settings.etcd.endpoints.empty());
  settings.websub_callback = read_websub_callback(root, settings.nodes);
  return settings;
}

const NodeSettings& configured_node(const Settings& settings, std::string_view name) {
  const auto found = std::ranges::find(settings.nodes, name, &NodeSettings::name);
  if (found != settings.nodes.end()) return *found;
  const auto names = node_names(settings);
  throw Failure{ErrorCode::usage, fmt::format("the configuration has no node \"{}\"; {}", name,
                                              suggestion(name, {names.begin(), names.end()}))};
}

std::vector<std::string> node_names(const Settings& settings) {
  std::vector<std::string> names(settings.nodes.size());
  std::ranges::transform(settings.nodes, names.begin(), &NodeSettings::name);
  return names;
}

}  // namespace serene
