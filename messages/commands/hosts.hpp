#pragma once

#include "messages/commands/declaration.hpp"

namespace serene {

namespace view {

struct Host {
  std::string host;
  std::string node;
  std::optional<Duration> crawl_delay;
  Duration spacing{};
  std::size_t queued = 0;
  std::size_t in_flight = 0;
  std::uint64_t requests = 0;
  std::optional<Time> paused_until;
  OptionalText pause_reason;
  std::optional<Duration> gap;
  SERENE_FIELDS(host, node, crawl_delay, spacing, queued, in_flight, requests, paused_until,
                pause_reason, gap)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"crawl_delay", "Seconds, from robots.txt."},
      {"spacing", "Seconds from a response to the next poll."},
      {"paused_until", "In the year 9999 for a pause with no end."},
      {"gap", "Seconds, if pace has set it."},
  });
};

struct Robots {
  std::string origin;
  std::optional<int> status;
  Time fetched_at;
  Time expires_at;
  std::string group;
  std::size_t rules = 0;
  std::optional<Duration> crawl_delay;
  SERENE_FIELDS(origin, status, fetched_at, expires_at, group, rules, crawl_delay)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"group", "The group in force, by the bot's name or *."},
      {"rules", "How many Allow and Disallow lines it has."},
  });
};

struct Request {
  Time at;
  std::string purpose;
  std::string url;
  std::optional<int> status;
  std::optional<ErrorCode> error;
  SERENE_FIELDS(at, purpose, url, status, error)
};

struct Day {
  std::string day;
  std::string purpose;
  std::optional<int> status;
  std::uint64_t requests = 0;
  std::uint64_t bytes = 0;
  SERENE_FIELDS(day, purpose, status, requests, bytes)

  static constexpr auto member_docs =
      std::to_array<MemberDoc>({{"day", "In UTC, such as 2026-01-31."},
                                {"bytes", "Of the bodies that were read, decompressed."}});
};

struct ExplainedHost {
  Inlined<Host> host;
  std::optional<std::size_t> feeds;
  std::vector<Robots> robots;
  std::vector<Request> recent;
  Duration round_seconds{};
  std::vector<Day> days;
  OptionalText address;
  OptionalText waiting_for;
  std::optional<Time> slowed_until;
  SERENE_FIELDS(host, feeds, robots, recent, round_seconds, days, address, waiting_for,
                slowed_until)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"feeds", "Those that are polled there; null while a node is out of reach."},
      {"address", "Of its server, as last used."},
      {"waiting_for", "What would hold up a request beyond its spacing and any pause."},
      {"slowed_until", "While its spacing is one that its 429s have taught."},
      {"round_seconds", "The least time that it takes to poll each of them once."},
  });
};

}  // namespace view

inline Parameter host_parameter() {
  return {"host", Form::positional, "HOST", "a host name"};
}

// A host, or --all in its place.
template <class C>
std::vector<Parameter> hosts_parameters(std::string_view meaning_of_all) {
  return {sets<&C::host>({"host", Form::optional_positional, "HOST", "a host name"}),
          sets<&C::all>({"all", Form::flag, "", meaning_of_all})};
}

// The `host` of the answer to --all.
constexpr std::string_view every_host = "*";

inline std::string subject_in(const MemberText& text) {
  return text("host") == every_host ? "Every host" : text("host");
}

struct ExplainHost {
  static constexpr std::string_view command = "host";
  using Row = view::ExplainedHost;
  Url host;  // only its host counts
  SERENE_FIELDS(host)

  static Declaration declaration() {
    return {.topic = Topic::hosts,
            .help = "Explain a host: its rules, its queue and our recent requests",
            .example = "blog.example",
            .parameters = {sets<&ExplainHost::host>(host_parameter())},
            .route = {"GET", "/v1/host", "explainHost"}};
  }
};

struct ListHosts {
  static constexpr std::string_view command = "hosts";
  using Row = view::Host;
  std::size_t limit = 0;  // zero for a usual page
  std::string after;
  SERENE_FIELDS(limit, after)

  static Declaration declaration() {
    return {.topic = Topic::hosts,
            .help = "List the hosts",
            .example = "--limit 20",
            .parameters = {sets<&ListHosts::limit>(limit_parameter()),
                           sets<&ListHosts::after>(after_parameter())},
            .route = {"GET", "/v1/hosts", "listHosts"},
            .list = "hosts",
            .columns = {"host", "node", "crawl_delay", "queued", "paused_until", "pause_reason"},
            .cursor = "cursor"};
  }
};

struct PauseHost {
  static constexpr std::string_view command = "pause";
  using Row = view::Host;
  std::optional<Url> host;  // only its host counts
  std::optional<Duration> duration;
  bool all = false;
  SERENE_FIELDS(host, duration, all)

  static Declaration declaration() {
    auto parameters = hosts_parameters<PauseHost>("every host instead, as in an incident");
    parameters.push_back(sets<&PauseHost::duration>(
        {"for", Form::option, "DURATION", "such as 2h or 7d (default: until resumed)"}));
    return {.topic = Topic::hosts,
            .help = "Stop all requests to a host, or to every host",
            .example = "blog.example --for 2h",
            .parameters = parameters,
            .route = {"POST", "/v1/pause", "pause"},
            .confirmation = [](const MemberText& text) {
              if (text("paused_until").empty()) return subject_in(text) + " is not paused.";
              return subject_in(text) + " is paused until " + text("paused_until") + ".";
            }};
  }
};

struct ResumeHost {
  static constexpr std::string_view command = "resume";
  using Row = view::Host;
  std::optional<Url> host;  // only its host counts
  bool all = false;
  SERENE_FIELDS(host, all)

  static Declaration declaration() {
    return {.topic = Topic::hosts,
            .help = "End an operator's pause of a host, or of every host",
            .example = "blog.example",
            .parameters =
                hosts_parameters<ResumeHost>("end pause --all instead; hosts' own pauses stay"),
            .route = {"POST", "/v1/resume", "resume"},
            .confirmation = [](const MemberText& text) -> std::string {
              if (text("host") == every_host)
                return "Only hosts with pauses of their own are paused.";
              if (text("paused_until").empty()) return text("host") + " is not paused.";
              return text("host") + " stays paused until " + text("paused_until") + ", because " +
                     text("pause_reason") + ".";
            }};
  }
};

struct PaceHost {
  static constexpr std::string_view command = "pace";
  using Row = view::Host;
  Url host;  // only its host counts
  std::optional<Duration> gap;
  SERENE_FIELDS(host, gap)

  static Declaration declaration() {
    return {.topic = Topic::hosts,
            .help = "Set the gap between requests to a host; Crawl-delay still holds",
            .example = "blog.example --gap 10s",
            .parameters = {sets<&PaceHost::host>(host_parameter()),
                           sets<&PaceHost::gap>({.name = "gap",
                                                 .form = Form::option,
                                                 .placeholder = "DURATION",
                                                 .help = "from 0s to 1h (default: as configured)",
                                                 .may_be_zero = true})},
            .route = {"POST", "/v1/pace", "pace"},
            .confirmation = [](const MemberText& text) {
              return "Polls of " + text("host") + " are " + text("spacing") + " apart.";
            }};
  }
};

using HostCommands = CommandList<ExplainHost, ListHosts, PauseHost, ResumeHost, PaceHost>;

}  // namespace serene
