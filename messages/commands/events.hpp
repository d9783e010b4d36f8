#pragma once

#include <variant>

#include "messages/commands/declaration.hpp"
#include "messages/commands/feeds.hpp"
#include "model/event.hpp"
#include "util/codec.hpp"

namespace serene {

namespace view {

enum class EntryChange : std::uint8_t { added, updated };

constexpr auto names_of(EntryChange /*change*/) {
  return named("new", "updated");
}

inline constexpr std::string_view entry_type = "entry";
inline constexpr std::string_view image_type = "image";
inline constexpr std::string_view icon_type = "icon";
inline constexpr std::string_view feed_type = "feed";
inline constexpr std::string_view unknown_type = "unknown";

struct EntryEvent {
  Constant<entry_type> type;
  Time at;
  std::string feed_url;
  EntryChange change = EntryChange::added;
  Entry entry;
  bool backfill = false;
  OptionalText cause;
  SERENE_FIELDS(type, at, feed_url, change, entry, backfill, cause)

  static constexpr auto member_docs =
      std::to_array<MemberDoc>({{"backfill", "The feed's first document listed the entry."},
                                {"cause", "Why it counts as new or updated, in words."}});
};

struct ImageEvent {
  Constant<image_type> type;
  Time at;
  std::string feed_url;
  std::string entry_key;
  std::string image_url;
  SERENE_FIELDS(type, at, feed_url, entry_key, image_url)
};

struct IconEvent {
  Constant<icon_type> type;
  Time at;
  std::string feed_url;
  std::string icon_url;
  std::string media_type;
  SERENE_FIELDS(type, at, feed_url, icon_url, media_type)
};

struct FeedEvent {
  Constant<feed_type> type;
  Time at;
  std::string feed_url;
  FeedStatus status = FeedStatus::active;
  std::string fetch_url;
  std::optional<Feed> feed;
  std::vector<std::string> changed;
  SERENE_FIELDS(type, at, feed_url, status, fetch_url, feed, changed)

  static constexpr auto member_docs =
      std::to_array<MemberDoc>({{"feed", "Null only in an event that 0.1.0 logged."},
                                {"changed", "The members of feed that caused the event."}});
};

// What an older node shows of an event that a newer one has logged.
struct UnknownEvent {
  Constant<unknown_type> type;
  Time at;
  std::string feed_url;
  SERENE_FIELDS(type, at, feed_url)
};

using Event = std::variant<EntryEvent, ImageEvent, IconEvent, FeedEvent, UnknownEvent>;

struct Acknowledged {
  Yes acknowledged;
  SERENE_FIELDS(acknowledged)
};

struct Consumer {
  std::string name;
  std::uint64_t lag = 0;
  std::optional<Time> oldest_unread_at;
  bool has_acknowledged = true;
  std::uint64_t missed = 0;
  SERENE_FIELDS(name, lag, oldest_unread_at, has_acknowledged, missed)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"lag", "Events not yet acknowledged."},
      {"has_acknowledged", "Whether it has ever acknowledged an event."},
      {"missed", "Events that were dropped before it had. A seek sets it to 0."},
  });
};

struct Removed {
  std::string name;
  Yes removed;
  SERENE_FIELDS(name, removed)
};

struct Sought {
  std::string name;
  Time time;
  SERENE_FIELDS(name, time)
};

}  // namespace view

inline view::Event view_of(const Event& event) {
  using enum Event::Type;
  const auto& at = event.at;
  const auto& feed_url = event.feed_url;
  switch (event.type) {
    case new_entry:
    case updated_entry:
      return view::EntryEvent{
          {},
          at,
          feed_url,
          event.type == new_entry ? view::EntryChange::added : view::EntryChange::updated,
          event.entry.value_or(Entry{}),
          event.backfill,
          event.cause};
    case image:
      return view::ImageEvent{{}, at, feed_url, event.entry_key, event.url};
    case icon:
      return view::IconEvent{{}, at, feed_url, event.url, event.media_type};
    case feed:
      return view::FeedEvent{
          {},
          at,
          feed_url,
          event.status,
          event.url,
          event.feed.empty() ? std::nullopt : std::optional{decode<view::Feed>(event.feed)},
          event.changed};
  }
  return view::UnknownEvent{{}, at, feed_url};
}

inline Parameter consumer_parameter() {
  return {"name", Form::positional, "NAME", "the consumer"};
}

struct ReadEvents {
  static constexpr std::string_view command = "events";
  using Row = Event;
  std::string consumer;
  std::size_t limit = 0;  // zero for a usual page
  std::string after;
  std::string partition;  // "I/N", or empty for the whole log
  std::optional<Url> feed;
  SERENE_FIELDS(consumer, limit, after, partition, feed)

  static Declaration declaration() {
    return {
        .topic = Topic::events,
        .help = "Print new and changed entries, images, icons and feed states",
        .example = "--consumer me --follow",
        .parameters =
            {sets<&ReadEvents::consumer>(
                 {"consumer", Form::option, "NAME",
                  "print only what this consumer has not had, and acknowledge it"}),
             {"follow", Form::flag, "", "keep printing until Ctrl-C", {}, Offered::command_line},
             sets<&ReadEvents::partition>({"partition", Form::option, "I/N",
                                           "only the I-th of N parts of the log, such as 1/4"}),
             sets<&ReadEvents::feed>(
                 {"feed", Form::option, "URL", "only this feed's; no consumer or partition"}),
             sets<&ReadEvents::limit>(limit_parameter()),
             sets<&ReadEvents::after>(
                 after_parameter("a receipt, to read on from without acknowledging it")),
             {"wait",
              Form::option,
              "SECONDS",
              "how long to wait for the first event; more than 60 counts as 60",
              {},
              Offered::http}},
        .route = {"GET", "/v1/events", "readEvents",
                  "Events come at least once, and in order within a feed. A consumer is created by "
                  "its first use, and over HTTP only /v1/events/ack acknowledges. At most 64 "
                  "requests wait on a node; one more gets 429."},
        .list = "events",
        .cursor = "receipt"};
  }
};

// A number that changes whenever a node may have more events to give.
struct LogVersion {
  std::string node;
  std::uint64_t version = 0;
  SERENE_FIELDS(node, version)
};

// Waits until a node's log is at another version than the known one. Gives no row at the timeout.
struct AwaitEvents {
  static constexpr std::string_view command = "await events";
  using Row = LogVersion;
  std::map<std::string, std::uint64_t> known;  // by node
  Duration timeout{};
  SERENE_FIELDS(known, timeout)
};

struct Acknowledge {
  static constexpr std::string_view command = "ack";
  using Row = view::Acknowledged;
  std::string consumer;
  std::string receipt;
  SERENE_FIELDS(consumer, receipt)

  static Declaration declaration() {
    return {.topic = Topic::events,
            .help = "Acknowledge the events up to a receipt",
            .parameters = {sets<&Acknowledge::consumer>({"consumer", Form::positional, "NAME",
                                                         "the consumer that read them"}),
                           sets<&Acknowledge::receipt>({"receipt", Form::positional, "RECEIPT",
                                                        "the receipt that came with them"})},
            .route = {"POST", "/v1/events/ack", "acknowledge",
                      "A receipt from before the consumer was last created or moved by a seek "
                      "acknowledges nothing, and the answer has a warning."},
            .offered = Offered::http};
  }
};

struct ListConsumers {
  static constexpr std::string_view command = "consumers";
  using Row = view::Consumer;
  SERENE_FIELDS()

  static Declaration declaration() {
    return {.topic = Topic::events,
            .help = "List the consumers and how far behind they are",
            .route = {"GET", "/v1/consumers", "listConsumers"},
            .list = "consumers",
            .columns = {"name", "lag", "oldest_unread_at", "missed"}};
  }
};

struct RemoveConsumer {
  static constexpr std::string_view command = "consumers remove";
  using Row = view::Removed;
  std::string name;
  SERENE_FIELDS(name)

  static Declaration declaration() {
    return {.topic = Topic::events,
            .help = "Forget a consumer",
            .example = "me",
            .parameters = {sets<&RemoveConsumer::name>(consumer_parameter())},
            .route = {"DELETE", "/v1/consumers", "removeConsumer"},
            .confirmation = [](const MemberText& text) {
              return "Removed the consumer " + text("name") + ".";
            }};
  }
};

struct SeekConsumer {
  static constexpr std::string_view command = "consumers seek";
  using Row = view::Sought;
  std::string name;
  Moment time;
  SERENE_FIELDS(name, time)

  static Declaration declaration() {
    return {.topic = Topic::events,
            .help = "Replay a consumer's events from a time",
            .example = "me 2h",
            .parameters = {sets<&SeekConsumer::name>(consumer_parameter()),
                           sets<&SeekConsumer::time>(
                               {"time", Form::positional, "TIME",
                                "such as 2026-01-31T08:00:00Z, an age such as 2h, or now"})},
            .route = {"POST", "/v1/consumers/seek", "seekConsumer"},
            .confirmation = [](const MemberText& text) {
              return "The consumer " + text("name") + " reads on from " + text("time") + ".";
            }};
  }
};

using EventCommands =
    CommandList<ReadEvents, Acknowledge, ListConsumers, RemoveConsumer, SeekConsumer>;

}  // namespace serene
