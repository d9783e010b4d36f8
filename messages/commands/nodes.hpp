#pragma once

#include "messages/commands/declaration.hpp"
#include "messages/requests.hpp"

namespace serene {

namespace view {

struct Node {
  std::string name;
  bool up = false;
  OptionalText egress;
  std::size_t shards = 0;
  std::size_t standby_shards = 0;
  bool draining = false;
  OptionalText trouble;
  OptionalText version;
  std::size_t unprotected_shards = 0;
  std::size_t moving_shards = 0;
  Duration replication_lag_seconds{};
  std::uint64_t replicated_bytes = 0;
  OptionalText api;
  OptionalText ipv6_egress;
  std::vector<std::string> differing_settings;
  std::size_t given_up_shards = 0;
  SERENE_FIELDS(name, up, egress, shards, standby_shards, draining, trouble, version,
                unprotected_shards, moving_shards, replication_lag_seconds, replicated_bytes, api,
                ipv6_egress, differing_settings, given_up_shards)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"unprotected_shards", "Those that it owns and that lack a current copy elsewhere."},
      {"moving_shards", "Those that are changing their owner or standby, or refilling etcd."},
      {"replication_lag_seconds", "The age of the oldest write that a standby may lack."},
      {"replicated_bytes", "Sent to other nodes' copies since it started."},
      {"api", "The host and port of its HTTP API; null if it has no such listener."},
      {"ipv6_egress", "Its second address, if it has one of each family."},
      {"differing_settings", "Those in force here that some other node does not share."},
      {"given_up_shards", "Those that it owns and that `losses` lists."},
  });
};

struct Loss {
  std::size_t shard = 0;
  std::string node;
  std::optional<Time> missing_from;
  Time missing_until;
  std::vector<std::string> last_on;
  SERENE_FIELDS(shard, node, missing_from, missing_until, last_on)
  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"node", "The shard's owner now."},
      {"missing_from", "Events since then may be missing; null if any earlier one may be too."},
      {"last_on", "The nodes whose disks had them. Any one will do."},
  });
};

struct WrittenOff {
  std::size_t shards = 0;
  SERENE_FIELDS(shards)
};

struct Drained {
  std::string name;
  std::size_t shards = 0;
  SERENE_FIELDS(name, shards)
};

struct Reloaded {
  std::string node;
  std::vector<std::string> changed;
  std::vector<std::string> needs_restart;
  SERENE_FIELDS(node, changed, needs_restart)
};

struct Setting {
  std::string name;
  OptionalText value;
  std::vector<std::string> nodes;
  SERENE_FIELDS(name, value, nodes)

  static constexpr auto member_docs =
      std::to_array<MemberDoc>({{"nodes", "Those on which this value is in force."}});
};

struct LogLevel {
  std::string node;
  std::string level;
  SERENE_FIELDS(node, level)
};

struct Copy {
  std::string node;
  std::string path;
  SERENE_FIELDS(node, path)
};

}  // namespace view

struct ListNodes {
  static constexpr std::string_view command = "nodes";
  using Row = view::Node;
  bool only_this_node = false;
  SERENE_FIELDS(only_this_node)

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "List the nodes and their shards",
            .route = {"GET", "/v1/nodes", "listNodes"},
            .list = "nodes",
            .columns = {"name", "up", "version", "egress", "shards", "standby_shards",
                        "unprotected_shards", "replication_lag_seconds", "draining", "trouble"}};
  }
};

struct WaitUntilSafe {
  static constexpr std::string_view command = "wait";
  static constexpr Duration longest = 10min;
  using Row = view::Node;
  Duration timeout = longest;
  SERENE_FIELDS(timeout)

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Wait until it is safe to stop any one node",
            .example = "--timeout 2m",
            .parameters = {sets<&WaitUntilSafe::timeout>(
                {"timeout", Form::option, "DURATION", "fail after this long; 10m at most"})},
            .route = {"POST", "/v1/wait", "waitUntilSafe"},
            .list = "nodes",
            .columns = ListNodes::declaration().columns};
  }
};

struct DrainNode {
  static constexpr std::string_view command = "drain";
  using Row = view::Drained;
  std::string name;
  SERENE_FIELDS(name)

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Hand a node's shards to the others",
            .example = "b",
            .parameters = {sets<&DrainNode::name>({"name", Form::positional, "NAME", "the node"})},
            .route = {"POST", "/v1/drain", "drain"},
            .confirmation = [](const MemberText& text) {
              return "Node " + text("name") + " now has " + text("shards") + " shards.";
            }};
  }
};

struct UndrainNode {
  static constexpr std::string_view command = "undrain";
  using Row = view::Drained;
  std::string name;
  SERENE_FIELDS(name)

  static Declaration declaration() {
    return {
        .topic = Topic::cluster,
        .help = "Let a drained node take shards again",
        .example = "b",
        .parameters = {sets<&UndrainNode::name>({"name", Form::positional, "NAME", "the node"})},
        .route = {"POST", "/v1/undrain", "undrain"},
        .confirmation = [](const MemberText& text) {
          return "Node " + text("name") + " takes shards again.";
        }};
  }
};

struct ListLosses {
  static constexpr std::string_view command = "losses";
  using Row = view::Loss;
  SERENE_FIELDS()

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "List the shards that went on without their newest copies",
            .route = {"GET", "/v1/losses", "listLosses"},
            .list = "losses",
            .columns = {"shard", "node", "missing_from", "missing_until", "last_on"}};
  }
};

struct WriteOffLosses {
  static constexpr std::string_view command = "losses write-off";
  using Row = view::WrittenOff;
  SERENE_FIELDS()

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Stop reporting losses whose copies will not return",
            .route = {"DELETE", "/v1/losses", "writeOffLosses",
                      "A copy that returns after all is still read."},
            .confirmation = [](const MemberText& text) {
              return "Wrote off the losses of " + text("shards") + " shards.";
            }};
  }
};

struct ShowKeys {
  static constexpr std::string_view command = "keys";
  using Row = view::Key;
  SERENE_FIELDS()

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "List the signing keys",
            .route = {"GET", "/v1/keys", "listKeys"},
            .list = "keys",
            .columns = {"key_id", "state", "signs_from", "retires_at"}};
  }
};

struct RotateKeys {
  static constexpr std::string_view command = "keys rotate";
  using Row = view::Key;
  SERENE_FIELDS()

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Publish a new signing key and schedule the switch",
            .route = {"POST", "/v1/keys/rotate", "rotateKeys"},
            .list = "keys",
            .columns = {"key_id", "state", "signs_from", "retires_at"}};
  }
};

struct BackUp {
  static constexpr std::string_view command = "backup";
  using Row = view::Copy;
  std::string dir;
  SERENE_FIELDS(dir)

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Write a consistent copy of each node's store",
            .example = "/var/backups/serenebot/monday",
            .parameters = {sets<&BackUp::dir>(
                {"dir", Form::positional, "DIR", "a folder on each node's own machine"})},
            .route = {"POST", "/v1/backup", "backUp", "The folder must be an absolute path."},
            .list = "backup",
            .columns = {"node", "path"}};
  }
};

struct Reload {
  static constexpr std::string_view command = "reload";
  using Row = view::Reloaded;
  bool only_this_node = false;
  bool only_check = false;
  SERENE_FIELDS(only_this_node, only_check)

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Have every node read its configuration again",
            .route = {"POST", "/v1/reload", "reload",
                      "If any node's file is bad, no node changes anything."},
            .list = "reloads",
            .columns = {"node", "changed", "needs_restart"}};
  }
};

struct ListSettings {
  static constexpr std::string_view command = "settings";
  using Row = view::Setting;
  SERENE_FIELDS()

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Show the settings that are in force on each node",
            .route = {"GET", "/v1/settings", "listSettings"},
            .list = "settings",
            .columns = {"name", "nodes", "value"}};
  }
};

struct SetLogLevel {
  static constexpr std::string_view command = "log-level";
  using Row = view::LogLevel;
  std::string level;
  SERENE_FIELDS(level)

  static std::vector<std::string_view> levels() {
    return {"debug", "info", "warn", "error", "off"};
  }

  static Declaration declaration() {
    return {.topic = Topic::cluster,
            .help = "Change what every node logs, until it restarts",
            .example = "debug",
            .parameters = {sets<&SetLogLevel::level>(
                {"level", Form::positional, "LEVEL", "the least that is logged", levels()})},
            .route = {"POST", "/v1/log-level", "setLogLevel"},
            .list = "levels",
            .columns = {"node", "level"}};
  }
};

using NodeCommands =
    CommandList<ListNodes, ListSettings, Reload, SetLogLevel, WaitUntilSafe, DrainNode, UndrainNode,
                ListLosses, WriteOffLosses, ShowKeys, RotateKeys, BackUp>;

}  // namespace serene
