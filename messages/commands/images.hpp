#pragma once

#include "messages/commands/declaration.hpp"
#include "model/statuses.hpp"

namespace serene {

namespace view {

struct Page {
  Url url;
  PageStatus status = PageStatus::pending;
  OptionalText image_url;
  std::uint32_t attempts = 0;
  std::optional<Time> next_attempt_at;
  OptionalText last_error;  // not `error`, by which programs know a failure
  SERENE_FIELDS(url, status, image_url, attempts, next_attempt_at, last_error)

  static constexpr auto member_docs =
      std::to_array<MemberDoc>({{"last_error", "Why the page could not be parsed."}});
};

// Whether the feed declares the icon, or it was found on its site.
enum class IconSource : std::uint8_t { feed, site };

constexpr auto names_of(IconSource /*source*/) {
  return named("feed", "site");
}

struct Icon {
  Url feed_url;
  Url icon_url;
  IconSource source = IconSource::site;
  std::string media_type;
  std::size_t size = 0;
  Time checked_at;
  SERENE_FIELDS(feed_url, icon_url, source, media_type, size, checked_at)
};

}  // namespace view

struct IconWithBytes {
  view::Icon icon;
  std::string bytes;
  SERENE_FIELDS(icon, bytes)
};

inline view::Icon view_of(const IconWithBytes& found) {
  return found.icon;
}

struct ExplainPage {
  static constexpr std::string_view command = "page";
  using Row = view::Page;
  Url url;
  SERENE_FIELDS(url)

  static Declaration declaration() {
    return {
        .topic = Topic::feeds,
        .help = "Show how the search for an article's image went",
        .example = "https://blog.example/post",
        .parameters = {sets<&ExplainPage::url>({"url", Form::positional, "URL", "the article"})},
        .route = {"GET", "/v1/page", "explainPage"}};
  }
};

struct GetIcon {
  static constexpr std::string_view command = "icon";
  using Row = IconWithBytes;
  Url url;
  SERENE_FIELDS(url)

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Show or save a feed's icon",
            .example = "https://blog.example/feed.xml --output icon.png",
            .parameters = {sets<&GetIcon::url>({"url", Form::positional, "URL", "the feed"}),
                           {"output",
                            Form::option,
                            "FILE",
                            "save the icon's bytes here",
                            {},
                            Offered::command_line}},
            .route = {"GET", "/v1/icon", "describeIcon"}};
  }
};

struct DownloadIcon {
  static constexpr std::string_view command = "icon bytes";
  using Row = Nothing;

  static Declaration declaration() {
    return {.topic = Topic::feeds,
            .help = "Get a feed's icon",
            .parameters = {{"url", Form::positional, "URL", "the feed"}},
            .route = {.method = "GET",
                      .path = "/v1/icon/bytes",
                      .operation_id = "getIcon",
                      .details = "Its Content-Security-Policy keeps an SVG from running script. "
                                 "Pass that header on.",
                      .gives = {"image/*"}},
            .offered = Offered::http};
  }
};

using ImageCommands = CommandList<ExplainPage, GetIcon, DownloadIcon>;

}  // namespace serene
