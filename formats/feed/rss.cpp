#include <algorithm>
#include <array>

#include "formats/feed/readers.hpp"
#include "formats/html/sanitiser.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

// RSS 0.9x and 2.0, and the RDF forms 0.90 and 1.0.
namespace serene {
namespace {

using Kind = RawText::Kind;

std::string link_of(const XmlElement& parent, const BaseUrl& feed_url) {
  auto url = alternate_link(parent, "link", feed_url);
  return url.empty() ? alternate_link(parent, "atom:link", feed_url) : url;
}

std::string_view author_of(const XmlElement& item) {
  // <author> is meant to hold an e-mail address, so a name from elsewhere is better.
  for (const auto name : {item.text_of("dc:creator"), item.child("author").text_of("name"),
                          item.text_of("author"), item.child("atom:author").text_of("atom:name")}) {
    if (!name.empty()) return name;
  }
  return {};
}

Item read_item(const XmlElement& element, const BaseUrl& feed_url) {
  Item item;
  item.feed_url = feed_url;
  const auto& guid = first_filled(element, {"guid", "atom:id", "id"});
  item.id = trimmed(guid.text);
  if (item.id.empty()) item.id = element.attribute("rdf:about");
  item.url = link_of(element, feed_url);
  if (item.url.empty() && !equals_ignoring_case(guid.attribute("ispermalink"), "false")) {
    // A GUID is often no link whatever it claims, so a bare word is not taken for a relative one.
    item.url = item.id.starts_with('/') ? link_in(guid, item.id, feed_url)
                                        : absolute_url(item.id, nullptr);
  }
  item.title = text_in(first_filled(element, {"title"}), Kind::undeclared);
  item.author = author_of(element);
  item.published = first_date(element, {"pubdate", "published", "date"});
  item.updated = first_date(element, {"updated"});
  item.summary = text_in(first_filled(element, {"description", "summary"}), Kind::html);
  item.content =
      text_in(first_filled(element, {"content:encoded", "content", "fullitem"}), Kind::html);
  for (const auto& child : element.children) {
    const bool borrowed = child.name == "atom:link" && relation_of(child) == "enclosure";
    if (!is_one_of(child.name, {"enclosure", "enc:enclosure"}) && !borrowed) continue;
    add_enclosure(item, {file_at(child, {"url", "href", "rdf:resource", "enc:url"}, feed_url),
                         std::string{first_attribute(child, {"type", "enc:type"})},
                         whole_number(first_attribute(child, {"length", "enc:length"}))});
  }
  read_item_extensions(element, item);
  return item;
}

PollHints hints_of(const XmlElement& channel) {
  constexpr std::uint64_t minutes_in_a_year = 365 * 24 * 60;
  constexpr std::array<std::string_view, 7> days{"sun", "mon", "tue", "wed", "thu", "fri", "sat"};
  PollHints hints;
  const auto ttl = std::min(whole_number(channel.text_of("ttl")).value_or(0), minutes_in_a_year);
  hints.interval = std::chrono::minutes{ttl};
  for (const auto& element : channel.child("skiphours").children) {
    // RSS 0.91 counted from 1 to 24.
    const auto hour = whole_number(trimmed(element.text));
    if (hour && *hour <= 24) hints.skip_hours |= 1U << (*hour % 24);
  }
  for (const auto& element : channel.child("skipdays").children) {
    const auto* day = std::ranges::find(days, lower_case(trimmed(element.text).substr(0, 3)));
    if (day != days.end()) hints.skip_days |= 1U << (day - days.begin());
  }
  return hints;
}

std::string icon_of(const XmlElement& root, const XmlElement& channel, const BaseUrl& feed_url) {
  for (const auto* element : {&first_filled(channel, {"atom:icon", "webfeeds:icon", "icon"}),
                              &channel.child("image").child("url"),
                              &root.child("image").child("url"), &channel.child("atom:logo")}) {
    auto url = link_in(*element, element->text, feed_url);
    if (!url.empty()) return url;
  }
  const auto& image = channel.child("image");
  return link_in(image, first_attribute(image, {"rdf:resource", "href"}), feed_url);
}

// Publishers also put items inside each other.
Result<void> add_items(const XmlElement& element, const BaseUrl& feed_url, ParsedFeed& feed) {
  auto added =
      element.name == "item" ? add_item(feed, read_item(element, feed_url)) : Result<void>{};
  for (const auto& child : element.children) {
    if (added && is_one_of(child.name, {"channel", "items", "item"}))
      added = add_items(child, feed_url, feed);
  }
  return added;
}

}  // namespace

Result<bool> take_rss_item(std::span<XmlElement* const> path, const BaseUrl& feed_url,
                           ParsedFeed& feed) {
  // RDF puts the items beside the channel, and RSS inside it.
  const auto holds_items = [](const XmlElement* each) {
    return is_one_of(each->name, {"channel", "items"});
  };
  if (path.back()->name != "item" || !std::all_of(path.begin() + 1, path.end() - 1, holds_items))
    return false;
  return add_items(*path.back(), feed_url, feed).map([] { return true; });
}

Result<ParsedFeed> read_rss(const XmlElement& root, const BaseUrl& feed_url, ParsedFeed feed) {
  const auto& channel = root.child("channel");
  if (channel.name.empty() && feed.items.empty()) {
    return fail(ErrorCode::not_a_feed, "it has no <channel>");
  }
  feed.format = root.name;
  feed.title = plain_text(text_in(first_filled(channel, {"title", "dc:title"}), Kind::undeclared));
  feed.site_url = link_of(channel, feed_url);
  feed.icon_url = icon_of(root, channel, feed_url);
  feed.hints = hints_of(channel);
  read_feed_extensions(channel, feed_url, feed);

  return feed;
}

}  // namespace serene
