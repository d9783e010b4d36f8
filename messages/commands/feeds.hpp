#pragma once

#include "messages/commands/declaration.hpp"
#include "model/entry.hpp"
#include "model/statuses.hpp"
#include "model/subscription.hpp"

namespace serene {

namespace view {

struct Push {
  std::string hub;
  Time expires_at;
  SERENE_FIELDS(hub, expires_at)
};

enum class WantedBy : std::uint8_t { application, mirror, both };

constexpr auto names_of(WantedBy /*by*/) {
  return named("application", "mirror", "both");
}

struct Feed {
  Url url;
  std::string fetch_url;
  OptionalText title;
  OptionalText site_url;
  OptionalText icon_url;
  FeedStatus status = FeedStatus::active;
  std::string node;
  OptionalText etag;
  OptionalText last_modified;
  std::uint32_t failures = 0;
  std::optional<Time> last_poll_at;
  std::optional<Time> next_poll_at;
  std::string next_poll_reason;
  std::optional<Error> last_error;
  std::int64_t interval_seconds = 0;
  OptionalText min_interval;
  OptionalText max_interval;
  Priority priority = Priority::normal;
  OptionalText self_url;
  std::vector<std::string> hubs;
  std::optional<Push> push;
  std::vector<std::string> warnings;
  Inlined<FeedDetails> details;
  OptionalText same_as;
  bool private_ = false;  // NOLINT(readability-identifier-naming): a keyword otherwise
  OptionalText push_error;
  WantedBy wanted_by = WantedBy::application;
  OptionalText waiting_for;
  SERENE_FIELDS(url, fetch_url, title, site_url, icon_url, status, node, etag, last_modified,
                failures, last_poll_at, next_poll_at, next_poll_reason, last_error,
                interval_seconds, min_interval, max_interval, priority, self_url, hubs, push,
                warnings, details, same_as, private_, push_error, wanted_by, waiting_for)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"url", "The feed's name, as events give it."},
      {"fetch_url", "Differs from url once the feed has moved."},
      {"failures", "Failed polls in a row."},
      {"min_interval", "Its own, such as 5m; null if it has none."},
      {"max_interval", "Likewise."},
      {"hubs", "The WebSub hubs that it names."},
      {"push", "Its WebSub lease, while a hub has confirmed one."},
      {"push_error", "Why the latest request to its hub gave no lease."},
      {"waiting_for", "What holds up a feed that is due or whose host is paused."},
      {"wanted_by", "A feed that only the mirror wants has no entries or events."},
      {"warnings", "What is amiss although its polls succeed."},
      {"same_as", "The name of another subscribed feed that this one leads to."},
  });
};

struct Poll {
  Time at;
  std::optional<int> status;
  std::string outcome;
  std::uint32_t entries = 0;
  SERENE_FIELDS(at, status, outcome, entries)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"outcome", "changed, unchanged or an error code."},
  });
};

struct ExplainedFeed {
  Inlined<Feed> feed;
  std::string host;
  std::vector<Poll> recent_polls;
  SERENE_FIELDS(feed, host, recent_polls)
};

struct Unsubscribed {
  Url url;
  Yes unsubscribed;
  SERENE_FIELDS(url, unsubscribed)
};

struct RemovalTotals {
  std::size_t removed = 0;
  std::size_t not_subscribed = 0;
  std::size_t rejected = 0;
  SERENE_FIELDS(removed, not_subscribed, rejected)

  static constexpr auto member_docs =
      std::to_array<MemberDoc>({{"rejected", "The lines that have no usable URL."}});
};

struct ImportTotals {
  std::size_t added = 0;
  std::size_t already = 0;
  SERENE_FIELDS(added, already)
};

enum class ImportResult : std::uint8_t { added, already, rejected };

constexpr auto names_of(ImportResult /*result*/) {
  return named("added", "already", "rejected");
}

struct ImportedLine {
  std::size_t line = 0;
  OptionalText given;
  OptionalText url;
  ImportResult result = ImportResult::rejected;
  OptionalText title;
  OptionalText folder;
  OptionalText message;
  SERENE_FIELDS(line, given, url, result, title, folder, message)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"given", "The URL as written; null for a private feed."},
      {"url", "The feed's name; null if the line was rejected."},
      {"folder", "OPML's folders, joined by slashes."},
      {"message", "Why it was rejected."},
  });
};

// A line of JSON Lines.
struct ExportedFeed {
  Url url;
  OptionalText title;
  OptionalText site_url;
  OptionalText min_interval;
  OptionalText max_interval;
  Priority priority = Priority::normal;
  OptionalText etag;
  OptionalText last_modified;
  std::optional<Time> next_poll_at;
  std::vector<std::string> known_ids;
  std::optional<Time> known_until;
  OptionalText fetch_url;
  SERENE_FIELDS(url, title, site_url, min_interval, max_interval, priority, etag, last_modified,
                next_poll_at, known_ids, known_until, fetch_url)
};

struct Imported {
  Inlined<ImportTotals> totals;
  std::size_t rejected = 0;
  std::vector<ImportedLine> feeds;
  SERENE_FIELDS(totals, rejected, feeds)
};

struct Preview {
  bool from_store = false;
  std::vector<Entry> entries;
  OptionalText title;
  OptionalText site_url;
  OptionalText icon_url;
  Inlined<FeedDetails> details;
  SERENE_FIELDS(from_store, entries, title, site_url, icon_url, details)
};

}  // namespace view

inline Parameter feed_parameter() {
  return {"url", Form::positional, "URL", "the feed"};
}

// The feed and its settings, for a command that has `url` and `settings`.
template <class C>
std::vector<Parameter> subscription_parameters(std::initializer_list<Parameter> others) {
  std::vector<Parameter> parameters{
      sets<&C::url>(feed_parameter()),
      sets<&C::settings, &SubscriptionEdit::min_interval>(
          {.name = "min_interval",
           .form = Form::option,
           .placeholder = "DURATION",
           .help = "the least time between its polls; null clears it",
           .spelling = "min-interval",
           .clearable = true}),
      sets<&C::settings, &SubscriptionEdit::max_interval>(
          {.name = "max_interval",
           .form = Form::option,
           .placeholder = "DURATION",
           .help = "the most time between its polls; null clears it",
           .spelling = "max-interval",
           .clearable = true}),
      sets<&C::settings, &SubscriptionEdit::priority>(
          {.name = "priority",
           .form = Form::option,
           .placeholder = "PRIORITY",
           .help = "its share of polls, and its place in a backlog",
           .choices = choices_of<Priority>(),
           .clearable = true}),
      sets<&C::settings, &SubscriptionEdit::auth>(
          {.name = "auth",
           .form = Form::option,
           .placeholder = "FILE",
           .help = "a private feed's credentials in JSON: username and password, or bearer",
           .clearable = true,
           .is_secret_object = true})};
  parameters.insert(parameters.end(), others);
  return parameters;
}

struct SubscribeFeed {
  static constexpr std::string_view command = "subscribe";
  using Row = view::Feed;
  Url url;
  SubscriptionEdit settings;
  SERENE_FIELDS(url, settings)

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Fetch a feed now and poll it from then on",
            .example = "https://blog.example/feed.xml --priority high",
            .parameters = subscription_parameters<SubscribeFeed>(
                {sets<&SubscribeFeed::settings, &SubscriptionEdit::url_is_secret>(
                    {"private", Form::flag, "", "the URL itself holds a secret"})}),
            .route = {"POST", "/v1/feeds", "subscribe",
                      "Answers once the subscription and its entries are on disk. Repeating it "
                      "fetches nothing, but changes any settings that it gives."}};
  }
};

struct SetFeed {
  static constexpr std::string_view command = "set";
  using Row = view::Feed;
  Url url;
  SubscriptionEdit settings;
  SERENE_FIELDS(url, settings)

  static Declaration declaration() {
    return {
        .topic = Topic::feeds,
        .help = "Change a subscription's settings",
        .example = "https://blog.example/feed.xml --max-interval 1h",
        .parameters = subscription_parameters<SetFeed>(
            {sets<&SetFeed::settings, &SubscriptionEdit::secret_url>(
                 {.name = "secret_url",
                  .form = Form::option,
                  .placeholder = "URL",
                  .help = "a private feed's new URL, at the same origin",
                  .spelling = "secret-url"}),
             sets<&SetFeed::settings, &SubscriptionEdit::fetch_url>(
                 {.name = "fetch_url",
                  .form = Form::option,
                  .placeholder = "URL",
                  .help = "where it has moved without a redirect; null clears it",
                  .spelling = "fetch-url",
                  .clearable = true})}),
        .route = {"PATCH", "/v1/feed", "setFeed", "A setting that is left out stays as it is."}};
  }
};

struct UnsubscribeFeed {
  static constexpr std::string_view command = "unsubscribe";
  using Row = view::Unsubscribed;
  Url url;
  SERENE_FIELDS(url)

  static Declaration declaration() {
    return {
        .topic = Topic::feeds,
        .help = "Stop polling a feed and forget it",
        .example = "https://blog.example/feed.xml",
        .parameters =
            {sets<&UnsubscribeFeed::url>(
                 {"url", Form::positional, "URL", "the feed", {}, Offered::http}),
             {"url", Form::optional_positional, "URL", "the feed", {}, Offered::command_line},
             {"file",
              Form::option,
              "FILE",
              "a list of feeds instead, as for import",
              {},
              Offered::command_line}},
        .route = {"DELETE", "/v1/feeds", "unsubscribe"},
        .confirmation = [](const MemberText& text) { return "Unsubscribed from " + text("url"); }};
  }
};

struct UnsubscribeList {
  static constexpr std::string_view command = "unsubscribe list";
  using Row = view::RemovalTotals;

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Unsubscribe from every feed in a list",
            .route = {.method = "POST",
                      .path = "/v1/unsubscribe",
                      .operation_id = "unsubscribeList",
                      .details = "The body is a list as for an import. Repeating it is safe.",
                      .accepts = {"text/x-opml", "text/plain", "application/jsonl"}},
            .offered = Offered::http};
  }
};

// One batch of that.
struct RemoveFeeds {
  static constexpr std::string_view command = "remove feeds";
  using Row = std::size_t;  // how many were subscribed
  std::vector<Url> urls;
  SERENE_FIELDS(urls)
};

struct ImportList {
  static constexpr std::string_view command = "import";
  using Row = view::Imported;

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Subscribe to every feed in a list",
            .example = "feeds.opml",
            .parameters = {{"file",
                            Form::positional,
                            "FILE",
                            "OPML, JSON Lines or one URL a line; - for standard input",
                            {},
                            Offered::command_line}},
            .route = {.method = "POST",
                      .path = "/v1/import",
                      .operation_id = "import",
                      .details = "The body is OPML, JSON Lines or one URL a line, up to 4 MB. Its "
                                 "content decides which.",
                      .accepts = {"text/x-opml", "text/plain", "application/jsonl"}}};
  }
};

// What a line of JSON Lines says beside its URL.
struct ImportDetails {
  SubscriptionEdit settings;
  PriorState prior;
  SERENE_FIELDS(settings, prior)
};

struct AddedFeeds {
  std::size_t added = 0;
  std::size_t already = 0;
  // These are by the index of the URL.
  std::vector<std::size_t> new_ones;
  std::map<std::size_t, std::string> private_names;
  std::map<std::size_t, std::string> refusals;
  SERENE_FIELDS(added, already, new_ones, private_names, refusals)
};

// One batch of an import.
struct AddFeeds {
  static constexpr std::string_view command = "add feeds";
  using Row = AddedFeeds;
  std::vector<Url> urls;
  std::map<std::size_t, ImportDetails> details;  // by the index of the URL
  SERENE_FIELDS(urls, details)
};

// One page of an export as JSON Lines.
struct ExportFeeds {
  static constexpr std::string_view command = "export feeds";
  using Row = view::ExportedFeed;
  std::size_t limit = 0;
  std::string after;
  SERENE_FIELDS(limit, after)
};

struct ExportList {
  static constexpr std::string_view command = "export";
  using Row = Nothing;

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Write out every subscription",
            .example = "--format urls",
            .parameters = {{.name = "format",
                            .form = Form::option,
                            .placeholder = "FORMAT",
                            .help = "opml is the default",
                            .choices = {"opml", "urls", "jsonl"},
                            .by_default = "opml"}},
            .route = {.method = "GET",
                      .path = "/v1/export",
                      .operation_id = "export",
                      .details = "Fails with 503 rather than leave out a part of the cluster.",
                      .gives = {"text/x-opml", "text/plain", "application/jsonl"}}};
  }
};

struct RefreshFeed {
  static constexpr std::string_view command = "refresh";
  using Row = view::Feed;
  Url url;
  bool coalesced = false;  // it came over HTTP, where a program may repeat it without thought
  SERENE_FIELDS(url, coalesced)

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Make a feed due now; backoff and spacing still hold",
            .example = "https://blog.example/feed.xml",
            .parameters = {sets<&RefreshFeed::url>(feed_parameter())},
            .route = {"POST", "/v1/refresh", "refresh"}};
  }
};

struct PreviewFeed {
  static constexpr std::string_view command = "preview";
  using Row = view::Preview;
  Url url;
  SERENE_FIELDS(url)

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Show a feed's entries without subscribing",
            .example = "https://blog.example/feed.xml",
            .parameters = {sets<&PreviewFeed::url>(feed_parameter())},
            .route = {"GET", "/v1/preview", "preview"}};
  }
};

struct ExplainFeed {
  static constexpr std::string_view command = "feed";
  using Row = view::ExplainedFeed;
  Url url;
  SERENE_FIELDS(url)

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Explain a feed: its recent polls, and when the next is due",
            .example = "https://blog.example/feed.xml",
            .parameters = {sets<&ExplainFeed::url>(feed_parameter())},
            .route = {"GET", "/v1/feed", "explainFeed"}};
  }
};

struct ListFeeds {
  static constexpr std::string_view command = "feeds";
  using Row = view::Feed;
  std::optional<FeedStatus> status;
  std::optional<Url> host;  // only its host counts
  std::string node;
  std::size_t limit = 0;  // zero for a usual page
  std::string after;
  SERENE_FIELDS(status, host, node, limit, after)

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "List the subscriptions",
            .example = "--status backoff",
            .parameters = {sets<&ListFeeds::status>({"status", Form::option, "STATUS",
                                                     "only those in this state",
                                                     choices_of<FeedStatus>()}),
                           sets<&ListFeeds::host>(
                               {"host", Form::option, "HOST", "only those on this host"}),
                           sets<&ListFeeds::node>({.name = "node",
                                                   .form = Form::option,
                                                   .placeholder = "NAME",
                                                   .help = "only those that this node owns",
                                                   .spelling = "owner"}),
                           sets<&ListFeeds::limit>(limit_parameter()),
                           sets<&ListFeeds::after>(after_parameter())},
            .route = {"GET", "/v1/feeds", "listFeeds"},
            .list = "feeds",
            .columns = {"url", "status", "node", "last_poll_at", "next_poll_at", "title"},
            .cursor = "cursor"};
  }
};

struct ListEntries {
  static constexpr std::string_view command = "entries";
  using Row = Entry;
  Url url;
  std::size_t limit = 0;  // zero for a usual page
  std::string after;
  SERENE_FIELDS(url, limit, after)

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "List the stored entries that a feed now has",
            .example = "https://blog.example/feed.xml --limit 5",
            .parameters = {sets<&ListEntries::url>(feed_parameter()),
                           sets<&ListEntries::limit>(limit_parameter()),
                           sets<&ListEntries::after>(after_parameter())},
            .route = {"GET", "/v1/entries", "listEntries"},
            .list = "entries",
            .columns = {"published", "title", "url"},
            .cursor = "cursor"};
  }
};

using FeedCommands =
    CommandList<SubscribeFeed, SetFeed, UnsubscribeFeed, UnsubscribeList, ImportList, ExportList,
                RefreshFeed, PreviewFeed, ExplainFeed, ListFeeds, ListEntries>;

}  // namespace serene
