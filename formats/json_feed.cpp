#include <fmt/core.h>
#include <simdjson.h>
#include <unicode/utf16.h>

#include "base/promises.hpp"
#include "base/text.hpp"
#include "formats/content/sanitiser.hpp"
#include "formats/date.hpp"
#include "formats/details.hpp"
#include "formats/podcast.hpp"
#include "formats/readers.hpp"
#include "formats/scan.hpp"

// JSON Feed 1.0 and 1.1. A member of the wrong type counts as missing.
namespace serene {
namespace {

using Json = simdjson::simdjson_result<simdjson::dom::element>;
using Kind = RawText::Kind;

// Publishers also write IDs and sizes as numbers.
std::string text_of(const Json& value) {
  std::string_view text;
  if (value.get(text) == simdjson::SUCCESS) return std::string{trimmed(text)};
  return value.is_number() ? simdjson::minify(value.value_unsafe()) : std::string{};
}

std::vector<Json> objects_in(const Json& value) {
  std::vector<Json> objects;
  simdjson::dom::array array;
  if (value.get(array) != simdjson::SUCCESS) return objects;
  for (auto element : array) {
    if (element.is_object()) objects.emplace_back(simdjson::dom::element{element});
  }
  return objects;
}

std::string first_link(const Json& object, Names names, const BaseUrl& feed_url) {
  for (const auto name : names) {
    auto url = absolute_url(text_of(object[name]), feed_url);
    if (!url.empty()) return url;
  }
  return {};
}

std::string file_link(const Json& object, const BaseUrl& feed_url) {
  auto url = first_link(object, {"url"}, feed_url);
  return url.empty() ? magnet_link(text_of(object["url"])) : url;
}

std::string author_of(const Json& object) {
  for (const auto& name : {object["authors"].at(0)["name"], object["authors"]["name"],
                           object["author"]["name"], object["author"]}) {
    if (auto text = text_of(name); !text.empty()) return text;
  }
  return {};
}

std::vector<Author> authors_of(const Json& object, const BaseUrl& feed_url) {
  auto listed = objects_in(object["authors"]);
  if (listed.empty())
    listed = {object["authors"].is_object() ? object["authors"] : object["author"]};
  std::vector<Author> authors;
  for (const auto& each : listed) {
    add_author(authors, text_of(each.is_object() ? each["name"] : each),
               first_link(each, {"url"}, feed_url));
  }
  return authors;
}

void read_details(const Json& object, Item& item) {
  if (simdjson::dom::array tags; object["tags"].get(tags) == simdjson::SUCCESS) {
    for (auto tag : tags) add_tag(item, text_of(simdjson::dom::element{tag}));
  }
  item.authors = authors_of(object, item.feed_url);
  item.language = language_tag(text_of(object["language"]));
  item.external_url = first_link(object, {"external_url"}, item.feed_url);
  const auto duration = duration_in(text_of(object["attachments"].at(0)["duration_in_seconds"]));
  if (duration) item.podcast = Podcast{duration};
}

Item read_item(const Json& object, const BaseUrl& feed_url) {
  Item item;
  item.feed_url = feed_url;
  item.id = text_of(object["id"]);
  item.url = first_link(object, {"url", "external_url"}, feed_url);
  if (item.url.empty()) item.url = absolute_url(item.id, nullptr);
  if (item.url.empty()) item.url = file_link(object, feed_url);
  item.misread_by_first_release = item.url.starts_with("magnet:") || object["authors"].is_object();
  item.title = {text_of(object["title"]), Kind::plain};
  item.author = author_of(object);
  item.published = parse_date(text_of(object["date_published"]));
  item.updated = parse_date(text_of(object["date_modified"]));
  item.summary = {text_of(object["summary"]), Kind::plain};
  item.content = {text_of(object["content_html"]), Kind::html};
  if (item.content.text.empty()) item.content = {text_of(object["content_text"]), Kind::plain};
  for (const auto& file : objects_in(object["attachments"])) {
    add_enclosure(item, {file_link(file, feed_url), text_of(file["mime_type"]),
                         whole_number(text_of(file["size_in_bytes"]))});
  }
  item.image_url = first_link(object, {"image", "banner_image"}, feed_url);
  if (item.image_url.empty()) item.image_url = image_enclosure(item);
  read_details(object, item);
  return item;
}

// Scripts that shorten a text cut its last emoji in two, and simdjson refuses the half.
void replace_lone_surrogates(std::string& text) {
  constexpr std::size_t escape_size = 6;
  const auto unit_at = [&text](std::size_t at) -> std::uint64_t {
    auto rest = std::string_view{text}.substr(at, escape_size);
    return rest.size() == escape_size && take(rest, "\\u") ? whole_number(rest, 16).value_or(0) : 0;
  };
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (U16_IS_LEAD(unit_at(at)) && U16_IS_TRAIL(unit_at(at + escape_size))) {
      at += escape_size;
    } else if (U16_IS_SURROGATE(unit_at(at))) {
      text.replace(at, escape_size, "\\uFFFD");
    }
  }
}

// simdjson refuses a whole document for one number beyond 64 bits. We read numbers as text anyway.
std::string with_numbers_quoted(std::string_view rest) {
  const auto is_in_number = [](char letter) {
    return is_digit(letter) || contains("+-.eE", {&letter, 1});
  };
  std::string text;
  for (bool in_string = false; !rest.empty();) {
    if (!in_string && (is_digit(rest.front()) || rest.front() == '-')) {
      text.append("\"").append(take_while(rest, is_in_number)).append("\"");
      continue;
    }
    if (rest.front() == '"') in_string = !in_string;
    const auto piece = rest.substr(0, rest.front() == '\\' ? 2 : 1);
    text += piece;
    rest.remove_prefix(piece.size());
  }
  return text;
}

void repair(std::string& text) {
  // JSON forbids raw control characters in strings, and a space means the same outside them.
  for (char& letter : text) {
    if (is_space(letter) || is_forbidden_control(letter)) letter = ' ';
  }
  replace_lone_surrogates(text);
  // Caches append a comment. A feed that was cut short stays unbalanced.
  if (contains(text, "}")) text.resize(text.rfind('}') + 1);
}

}  // namespace

Result<ParsedFeed> read_json_feed(std::string text, const BaseUrl& feed_url) {
  repair(text);
  simdjson::dom::parser parser;
  const auto room = parser.allocate(text.size(), promised::xml_depth);
  Json root = room == simdjson::SUCCESS ? parser.parse(text) : Json{room};
  // The code for a number that is too large depends on simdjson's version.
  if (room == simdjson::SUCCESS && root.error() != simdjson::SUCCESS &&
      root.error() != simdjson::DEPTH_ERROR)
    root = parser.parse(with_numbers_quoted(text));
  std::string{}.swap(text);  // the parser has its own copy of every string
  if (root.error() == simdjson::DEPTH_ERROR) {
    return fail(ErrorCode::too_large,
                fmt::format("its JSON has more than {} levels of nesting", promised::xml_depth));
  }
  if (root.error() != simdjson::SUCCESS) {
    return fail(ErrorCode::not_a_feed, fmt::format("its JSON is broken or cut short: {}",
                                                   simdjson::error_message(root.error())));
  }
  const auto version = text_of(root["version"]);
  const bool has_shape =
      root["items"].is_array() && (!version.empty() || root["title"].is_string());
  if (!contains(version, "jsonfeed.org") && !has_shape) {
    return fail(ErrorCode::not_a_feed, "it is JSON, but not JSON Feed");
  }

  ParsedFeed feed;
  feed.format = "json";
  feed.title = plain_text({text_of(root["title"]), Kind::plain});
  feed.site_url = first_link(root, {"home_page_url"}, feed_url);
  feed.icon_url = first_link(root, {"favicon", "icon"}, feed_url);
  feed.websub.offer("self", first_link(root, {"feed_url"}, feed_url));
  for (const auto& hub : objects_in(root["hubs"])) {
    const auto type = lower_case(text_of(hub["type"]));
    if (is_one_of(type, {"websub", "pubsubhubbub"}))
      feed.websub.offer("hub", first_link(hub, {"url"}, feed_url));
  }
  const auto author = author_of(root);
  const bool authors_is_object = root["authors"].is_object();
  for (const auto& object : objects_in(root["items"])) {
    auto item = read_item(object, feed_url);
    if (item.author.empty()) {
      item.author = inheritable_author(author);
      item.misread_by_first_release |= authors_is_object;
    }
    if (auto added = add_item(feed, std::move(item)); !added) return fail(added.error());
  }
  feed.details = {description_in({text_of(root["description"])}),
                  language_tag(text_of(root["language"])), first_link(root, {"icon"}, feed_url)};
  pass_on_to_items(feed, authors_of(root, feed_url));
  return feed;
}

}  // namespace serene
