#include "cli/command_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/ip_address.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "formats/date.hpp"

namespace serene {
namespace {

using enum Form;

Parameter local(Parameter parameter) {
  parameter.local = true;
  return parameter;
}

// clang-format off
std::vector<CommandSpec> standalone_commands() {
  const auto topic = Topic::standalone;
  const Parameter file{"file", positional, "FILE", "a saved copy, or - for standard input"};
  const Parameter source{"url", required_option, "URL", "where it came from; nothing is fetched"};
  const Parameter type{"content-type", option, "TYPE", "the Content-Type that it was served with"};
  const Parameter network{"allow-network", repeated_option, "CIDR",
                          "let feeds be on this private network; may be repeated"};
  return {
    {"run", topic, "Poll feeds on one node and print their events",
     {{"sources", any_positionals, "URL|FILE", "feeds to subscribe to, and lists to import"},
      {"once", flag, "", "exit when nothing is due or in flight"},
      {"data", option, "DIR", "where to keep the store and secrets (default: serenebot-data)"},
      network}},
    {"init", topic, "Create the secrets that the configuration needs"},
    {"node", topic, "Run a configured node in the foreground",
     {{"name", positional, "NAME", "the node's name in the configuration"}}},
    {"up", topic, "Run a trial cluster on this machine, etcd included",
     {{"data", option, "DIR", "where to keep it (default: serenebot-data/trial)"}}},
    {"shell", topic, "Give commands to a cluster at a prompt, or from standard input"},
    {"check", topic, "Fetch a feed once and say whether it is fit for the catalogue",
     {{"url", positional, "URL", "the feed"}, network}},
    {"inspect feed", topic, "Show what the bot reads in saved feeds",
     {{"file", positionals, "FILE", "saved copies, or - for standard input"}, source, type}},
    {"inspect page", topic, "Show the preview image of a saved page", {file, source, type}},
    {"inspect robots", topic, "Show what a saved robots.txt allows",
     {file,
      {"url", required_option, "URL", "the address to ask about; nothing is fetched"},
      {"agent", option, "NAME", "the bot's name (default: SereneReader)"}}},
    {"inspect opml", topic, "List the feeds in an OPML file", {file}},
  };
}

std::vector<CommandSpec> control_commands() {
  const Parameter feed{"url", positional, "URL", "the feed"};
  const Parameter host{"host", positional, "HOST", "a host name"};
  const Parameter consumer{"name", positional, "NAME", "the consumer"};
  const Parameter limit{"limit", option, "N", "stop after this many"};
  const Columns key_columns{"key_id", "state", "signs_from", "retires_at"};
  constexpr bool paged = true;
  return {
    {"subscribe", Topic::feeds, "Fetch a feed now and poll it from then on", {feed},
     {"POST", "/v1/feeds"}},
    {"unsubscribe", Topic::feeds, "Stop polling a feed and forget it", {feed},
     {"DELETE", "/v1/feeds"}},
    {"import", Topic::feeds, "Subscribe to every feed in a list",
     {local({"file", positional, "FILE", "OPML or one URL a line; - for standard input"})},
     {"POST", "/v1/import"}},
    {"export", Topic::feeds, "Write out every subscription",
     {local({"format", option, "FORMAT", "opml is the default", {"opml", "urls"}})},
     {"GET", "/v1/export"}},
    {"refresh", Topic::feeds, "Make a feed due now; backoff and spacing still hold", {feed},
     {"POST", "/v1/refresh"}},
    {"preview", Topic::feeds, "Show a feed's entries without subscribing", {feed},
     {"GET", "/v1/preview"}},
    {"feed", Topic::feeds, "Explain a feed: its recent polls, and when the next is due", {feed},
     {"GET", "/v1/feed"}},
    {"feeds", Topic::feeds, "List the subscriptions",
     {{"status", option, "STATUS", "only those in this state",
       {"active", "backoff", "disallowed", "gone"}},
      {"host", option, "HOST", "only those on this host"},
      {.name = "node", .form = option, .placeholder = "NAME",
       .help = "only those that this node owns", .spelling = "owner"},
      limit},
     {"GET", "/v1/feeds"}, {"url", "status", "node", "last_poll_at", "next_poll_at", "title"},
     paged},
    {"entries", Topic::feeds, "List the stored entries that a feed now has", {feed, limit},
     {"GET", "/v1/entries"}, {"published", "title", "url"}, paged},
    {"page", Topic::feeds, "Show how the search for an article's image went",
     {{"url", positional, "URL", "the article"}}, {"GET", "/v1/page"}},
    {"icon", Topic::feeds, "Show or save a feed's icon",
     {feed, local({"output", option, "FILE", "save the icon's bytes here"})},
     {"GET", "/v1/icon"}},

    {"host", Topic::hosts, "Explain a host: its rules, its queue and our recent requests", {host},
     {"GET", "/v1/host"}},
    {"hosts", Topic::hosts, "List the hosts", {limit}, {"GET", "/v1/hosts"},
     {"host", "node", "crawl_delay", "queued", "paused_until", "pause_reason"}, paged},
    {"pause", Topic::hosts, "Stop all requests to a host",
     {host, {"for", option, "DURATION", "such as 2h or 7d (default: until resumed)"}},
     {"POST", "/v1/pause"}},
    {"resume", Topic::hosts, "End a host's pause", {host}, {"POST", "/v1/resume"}},

    {"events", Topic::events, "Print new and changed entries, images, icons and feed states",
     {{"consumer", option, "NAME", "print only what this consumer has not had, and acknowledge it"},
      local({"follow", flag, "", "keep printing until Ctrl-C"}),
      limit},
     {"GET", "/v1/events"}, {}, paged},
    {"consumers", Topic::events, "List the consumers and how far behind they are", {},
     {"GET", "/v1/consumers"}, {"name", "lag", "oldest_unread_at"}},
    {"consumers remove", Topic::events, "Forget a consumer", {consumer},
     {"DELETE", "/v1/consumers"}},
    {"consumers seek", Topic::events, "Replay a consumer's events from a time",
     {consumer, {"time", positional, "TIME", "such as 2026-01-31T08:00:00Z, an age such as 2h, or now"}},
     {"POST", "/v1/consumers/seek"}},

    {"stats", Topic::cluster, "Show the counters of the cluster and of each node", {},
     {"GET", "/v1/stats"}},
    {"actors", Topic::cluster, "Show the actors by node and kind", {}, {"GET", "/v1/actors"},
     {"node", "kind", "count", "messages", "mailbox", "handling_seconds", "restarts", "deepest"}},
    {"top", Topic::cluster, "Watch rates, lag, actors and the busiest hosts live"},
    {"nodes", Topic::cluster, "List the nodes and their shards", {}, {"GET", "/v1/nodes"},
     {"name", "up", "egress", "shards", "standby_shards", "draining", "trouble"}},
    {"drain", Topic::cluster, "Hand a node's shards to the others",
     {{"name", positional, "NAME", "the node"}}, {"POST", "/v1/drain"}},
    {"keys", Topic::cluster, "List the signing keys", {}, {"GET", "/v1/keys"}, key_columns},
    {"keys rotate", Topic::cluster, "Publish a new signing key and schedule the switch", {},
     {"POST", "/v1/keys/rotate"}, key_columns},
    {"backup", Topic::cluster, "Write a consistent copy of each node's store",
     {{"dir", positional, "DIR", "a folder on each node's own machine"}},
     {"POST", "/v1/backup"}, {"node", "path"}},
  };
}
// clang-format on

bool is_count(std::string_view text) {
  std::uint32_t count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc{} && rest == text.end() && count > 0;
}

}  // namespace

const std::vector<CommandSpec>& command_table() {
  static const auto table = [] {
    auto commands = standalone_commands();
    std::ranges::move(control_commands(), std::back_inserter(commands));
    return commands;
  }();
  return table;
}

const CommandSpec* find_command(std::string_view name) {
  const auto found = std::ranges::find(command_table(), name, &CommandSpec::name);
  return found == command_table().end() ? nullptr : &*found;
}

std::vector<const CommandSpec*> commands_at(Place place) {
  std::vector<const CommandSpec*> commands;
  for (const auto& spec : command_table()) {
    if (place == Place::command_line || spec.topic != Topic::standalone) commands.push_back(&spec);
  }
  return commands;
}

const std::vector<Parameter>& common_options(Place place) {
  static const Parameter json{"json", flag, "", "print one JSON object a line"};
  static const Parameter help{"help", flag, "", "explain the command"};
  static const std::vector<Parameter> in_shell{json, help};
  static const std::vector<Parameter> on_command_line{
      {"config", option, "FILE",
       "the configuration (default: cluster.conf, here or in /etc/serenebot)"},
      {"node", option, "NAME", "ask this node instead of any"},
      json,
      {"log-level", option, "LEVEL", "what to log", {"debug", "info", "warn", "error", "off"}},
      help,
      {"version", flag, "", "print the version"}};
  return place == Place::shell ? in_shell : on_command_line;
}

Result<std::string> checked_value(const Parameter& parameter, const std::string& value) {
  const auto kind = parameter.placeholder;
  const auto refuse = [&](std::string_view advice) {
    return fail(ErrorCode::usage, fmt::format("\"{}\" will not do for {}; {}", value,
                                              parameter.option_name(), advice));
  };
  if (value.empty()) return refuse("it is empty");
  if (!parameter.choices.empty()) {
    if (std::ranges::count(parameter.choices, lower_case(value)) > 0) return lower_case(value);
    return refuse(suggestion(value, parameter.choices));
  }
  if (kind == "TIME") {
    if (value == "now" || parse_duration(value)) return value;
    if (const auto time = parse_date(value)) return to_rfc3339(*time);
    return refuse("write a time such as 2026-01-31T08:00:00Z, or an age such as 2h");
  }
  if (kind == "N" && !is_count(value)) return refuse("write a whole number above 0");
  if (kind == "CIDR" && !is_network(value)) return refuse("write a network such as 10.0.0.0/8");
  if (kind == "DURATION" && parse_duration(value).value_or(0s) <= 0s) {
    return refuse("write a duration such as 90s, 15m, 2h or 7d");
  }
  return value;
}

}  // namespace serene
