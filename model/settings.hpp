#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "util/time.hpp"

// The settings once read and checked, from cluster.conf and the environment. Paths are absolute.
namespace serene {

struct Endpoint {
  std::string host;
  std::uint16_t port = 0;
};

enum class AgentForm : std::uint8_t { string, dictionary };

struct BotSettings {
  std::string name = "SereneReader";
  std::string version = "1.0";
  std::string url = "https://serenereader.com/bot";
  std::string contact;  // an e-mail address or a URL, for the public page
  AgentForm signature_form = AgentForm::string;
  std::string signature_agent;  // the URL in Signature-Agent; empty to derive it from `url`

  std::string user_agent() const { return name + "/" + version + " (+" + url + ")"; }
};

struct EtcdSettings {
  std::vector<std::string> endpoints;  // none for a single node
  std::string prefix = "/serenebot/";
  std::filesystem::path ca;
  std::filesystem::path certificate;
  std::filesystem::path key;
  std::string user;
  std::filesystem::path password_file;
};

struct FetchSettings {
  Duration host_gap = 1s;
  Duration min_interval = 15min;
  Duration max_interval = 12h;
  Duration shortest_interval = 5min;  // the least that a subscription may ask for
  Duration usual_interval = 75min;    // of a feed that posts once a day, at no particular time
  std::vector<std::string> allow_networks;    // CIDR
  std::filesystem::path ca_file;              // replaces the system's CA bundle
  std::vector<std::string> name_servers;      // "ADDRESS[:PORT]"; replace the system's
  std::uint64_t memory_budget = 256'000'000;  // bytes of responses in flight, per node
  bool sandbox_required = true;               // parsers may not run without their seccomp filter
  // These two are of the whole cluster, for one IP address.
  std::uint32_t address_connections = 16;
  std::uint32_t address_rate = 50;  // requests a second
  bool pages = true;
  bool icons = true;
};

struct EventSettings {
  Duration retention = 7 * one_day;
  std::uint64_t disk_budget = 20'000'000'000;
};

struct MirrorSettings {
  std::uint64_t disk_budget = 5'000'000'000;  // of the whole cluster, for one copy
  std::uint32_t feeds_per_token = 5'000;
};

struct HostGroup {
  std::string suffix;  // lower-case ASCII
  std::optional<Duration> gap;
};

// A site whose feeds have a WebSub hub that they do not name.
struct Platform {
  std::string feed_prefix;
  std::string topic_prefix;  // takes the place of that in a feed's URL
  std::string hub;
};

struct NodeSettings {
  std::string name;
  std::optional<Endpoint> address;  // without one, the node notes its port in its data folder
  std::optional<Endpoint> listen;   // what it binds for `address`; port 0 is any that is free
  std::optional<Endpoint> api;
  std::optional<Endpoint> public_pages;
  std::string egress;          // the published address; the default node may have none
  std::string bind;            // the local address of scheduled requests; empty for any
  std::string on_demand_bind;  // the same for first adds and first icons
  std::filesystem::path data;
  // These two are set only for a node that has an address of each family.
  std::string ipv6_egress;
  std::string ipv6_bind;
};

// Where settings are read from.
struct SettingsSource {
  std::filesystem::path file;  // empty for none
  bool file_may_be_absent = false;
  std::map<std::string, std::string> environment;
  std::string node;  // whose keys the environment overrides; empty for the only one
  bool default_node_has_api = true;
};

struct Settings {
  BotSettings bot;
  std::filesystem::path secrets;
  EtcdSettings etcd;
  Duration give_up_after = 10min;  // how long a shard waits for a node that holds its only copy
  Duration rebuild_after = 3min;   // how long it waits for one that holds its second copy
  FetchSettings fetch;
  EventSettings events;
  MirrorSettings mirror;
  bool raw_content = false;
  std::string websub_callback;           // a URL that ends in a slash; empty while WebSub is off
  std::vector<std::string> embed_hosts;  // lower-case ASCII
  std::vector<HostGroup> host_groups;
  std::vector<Platform> platforms;  // beside those that are built in
  std::vector<NodeSettings> nodes;
  std::filesystem::path request_log;  // empty while it is off
  bool has_default_node = false;      // no [[node]] was given
  SettingsSource source;
};

}  // namespace serene
