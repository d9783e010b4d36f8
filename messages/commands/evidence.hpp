#pragma once

#include "messages/commands/feeds.hpp"
#include "model/evidence.hpp"

namespace serene {

namespace view {

struct Capture {
  Url url;
  Time until;
  SERENE_FIELDS(url, until)
};

struct ForecastDay {
  std::string day;
  std::vector<double> hours;
  SERENE_FIELDS(day, hours)

  static constexpr auto member_docs = std::to_array<MemberDoc>(
      {{"day", "From Monday to Sunday."},
       {"hours", "The entries expected in each of its 24 hours, in UTC."}});
};

}  // namespace view

struct CaptureFeed {
  static constexpr std::string_view command = "capture";
  using Row = view::Capture;
  Url url;
  Duration duration = one_day;
  SERENE_FIELDS(url, duration)

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Keep a feed's latest responses for a while",
            .example = "https://blog.example/feed.xml --for 2d",
            .parameters = {sets<&CaptureFeed::url>(feed_parameter()),
                           sets<&CaptureFeed::duration>(
                               {.name = "for",
                                .form = Form::option,
                                .placeholder = "DURATION",
                                .help = "up to 30d, or 0s to stop (default: 1d)",
                                .may_be_zero = true})},
            .route = {"POST", "/v1/capture", "capture"},
            .confirmation = [](const MemberText& text) {
              return "Responses to its polls are kept until " + text("until") + ".";
            }};
  }
};

struct ListResponses {
  static constexpr std::string_view command = "responses";
  using Row = CapturedResponse;
  Url url;
  SERENE_FIELDS(url)

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Show a feed's captured responses; --json adds hops, headers and bodies",
            .example = "https://blog.example/feed.xml",
            .parameters = {sets<&ListResponses::url>(feed_parameter())},
            .route = {"GET", "/v1/responses", "listResponses"},
            .list = "responses",
            .columns = {"at", "status", "bytes", "url", "error"}};
  }
};

struct ForecastFeed {
  static constexpr std::string_view command = "forecast";
  using Row = view::ForecastDay;
  Url url;
  SERENE_FIELDS(url)

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "When in the week a feed is expected to post",
            .parameters = {sets<&ForecastFeed::url>(feed_parameter())},
            .route = {"GET", "/v1/forecast", "forecast",
                      "Empty until an entry has shown when the feed posts."},
            .list = "forecast",
            .offered = Offered::http};
  }
};

using EvidenceCommands = CommandList<CaptureFeed, ListResponses, ForecastFeed>;

}  // namespace serene
