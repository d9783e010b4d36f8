#include "formats/feed/details.hpp"
#include "formats/feed/json_tree.hpp"
#include "formats/feed/podcast.hpp"
#include "formats/feed/readers.hpp"
#include "formats/html/sanitiser.hpp"
#include "formats/text/date.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

// JSON Feed 1.0 and 1.1. A member of the wrong type counts as missing.
namespace serene {
namespace {

using Kind = RawText::Kind;

std::vector<JsonValue> objects_in(const JsonValue& value) {
  auto objects = value.elements();
  std::erase_if(objects, [](const JsonValue& each) { return !each.is_object(); });
  return objects;
}

std::string first_link(const JsonValue& object, Names names, const BaseUrl& feed_url) {
  for (const auto name : names) {
    auto url = absolute_url(object[name].text(), feed_url);
    if (!url.empty()) return url;
  }
  return {};
}

std::string file_link(const JsonValue& object, const BaseUrl& feed_url) {
  auto url = first_link(object, {"url"}, feed_url);
  return url.empty() ? magnet_link(object["url"].text()) : url;
}

std::string author_of(const JsonValue& object) {
  for (const auto& name : {object["authors"].first()["name"], object["authors"]["name"],
                           object["author"]["name"], object["author"]}) {
    if (auto text = name.text(); !text.empty()) return text;
  }
  return {};
}

std::vector<Author> authors_of(const JsonValue& object, const BaseUrl& feed_url) {
  auto listed = objects_in(object["authors"]);
  if (listed.empty())
    listed = {object["authors"].is_object() ? object["authors"] : object["author"]};
  std::vector<Author> authors;
  for (const auto& each : listed) {
    add_author(authors, (each.is_object() ? each["name"] : each).text(),
               first_link(each, {"url"}, feed_url));
  }
  return authors;
}

void read_details(const JsonValue& object, Item& item) {
  for (const auto& tag : object["tags"].elements()) add_tag(item, tag.text());
  item.authors = authors_of(object, item.feed_url);
  item.language = language_tag(object["language"].text());
  item.external_url = first_link(object, {"external_url"}, item.feed_url);
  const auto duration = duration_in(object["attachments"].first()["duration_in_seconds"].text());
  if (duration) item.podcast = Podcast{duration};
}

Item read_item(const JsonValue& object, const BaseUrl& feed_url) {
  Item item;
  item.feed_url = feed_url;
  item.id = object["id"].text();
  item.url = first_link(object, {"url", "external_url"}, feed_url);
  if (item.url.empty()) item.url = absolute_url(item.id, nullptr);
  if (item.url.empty()) item.url = file_link(object, feed_url);
  item.misread_by_first_release = item.url.starts_with("magnet:") || object["authors"].is_object();
  item.title = {object["title"].text(), Kind::plain};
  item.author = author_of(object);
  item.published = parse_date(object["date_published"].text());
  item.updated = parse_date(object["date_modified"].text());
  item.has_time_of_day = has_time_of_day(object["date_published"].text());
  item.summary = {object["summary"].text(), Kind::plain};
  item.content = {object["content_html"].text(), Kind::html};
  if (item.content.text.empty()) item.content = {object["content_text"].text(), Kind::plain};
  for (const auto& file : objects_in(object["attachments"])) {
    add_enclosure(item, {file_link(file, feed_url), file["mime_type"].text(),
                         whole_number(file["size_in_bytes"].text())});
  }
  item.image_url = first_link(object, {"image", "banner_image"}, feed_url);
  if (item.image_url.empty()) item.image_url = image_enclosure(item);
  read_details(object, item);
  return item;
}

}  // namespace

Result<ParsedFeed> read_json_feed(std::string text, const BaseUrl& feed_url) {
  const auto tree = read_json(std::move(text));
  if (!tree) return fail(tree.error());
  const JsonValue root{*tree};
  const auto version = root["version"].text();
  const bool has_shape =
      root["items"].is_array() && (!version.empty() || root["title"].is_string());
  if (!contains(version, "jsonfeed.org") && !has_shape) {
    return fail(ErrorCode::not_a_feed, "it is JSON, but not JSON Feed");
  }

  ParsedFeed feed;
  feed.format = "json";
  feed.title = plain_text({root["title"].text(), Kind::plain});
  feed.site_url = first_link(root, {"home_page_url"}, feed_url);
  feed.icon_url = first_link(root, {"favicon", "icon"}, feed_url);
  feed.websub.offer("self", first_link(root, {"feed_url"}, feed_url));
  for (const auto& hub : objects_in(root["hubs"])) {
    const auto type = lower_case(hub["type"].text());
    if (is_one_of(type, {"websub", "pubsubhubbub"}))
      feed.websub.offer("hub", first_link(hub, {"url"}, feed_url));
  }
  const auto author = author_of(root);
  const bool authors_is_object = root["authors"].is_object();
  for (const auto& object : objects_in(root["items"])) {
    if (auto added = add_item(feed, read_item(object, feed_url)); !added)
      return fail(added.error());
  }
  for (auto& item : feed.items) {
    if (!item.author.empty()) continue;
    item.author = inheritable_author(author);
    item.misread_by_first_release |= authors_is_object;
  }
  feed.details = {description_in({root["description"].text()}),
                  language_tag(root["language"].text()), first_link(root, {"icon"}, feed_url)};
  pass_on_to_items(feed, authors_of(root, feed_url));
  return feed;
}

}  // namespace serene
