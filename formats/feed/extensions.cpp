#include <algorithm>
#include <map>

#include "formats/feed/details.hpp"
#include "formats/feed/limits.hpp"
#include "formats/feed/media_rss.hpp"
#include "formats/feed/readers.hpp"
#include "formats/text/date.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using Kind = RawText::Kind;

std::string itunes_image(const XmlElement& parent, const BaseUrl& feed_url) {
  return link_at(parent.child("itunes:image"), {"href", "url"}, feed_url);
}

// A magnet link, and an <image> as a channel has one.
void read_last_resorts(const XmlElement& element, Item& item) {
  const auto fill = [&item](std::string& field, std::string value) {
    item.misread_by_first_release |= !value.empty();
    field = std::move(value);
  };
  for (const auto& link : element.children) {
    if (!is_one_of(link.name, {"link", "atom:link"})) continue;
    item.misread_by_first_release |= relation_of(link) != link.attribute("rel");
    if (item.url.empty() && is_one_of(relation_of(link), {"", "alternate"}))
      fill(item.url, file_at(link, {"href"}, item.feed_url));
  }
  if (!item.image_url.empty()) return;
  const auto& image = element.child("image");
  fill(item.image_url, link_at(image.children.empty() ? image : image.child("url"),
                               {"url", "href", "src"}, item.feed_url));
}

Duration syndication_interval(const XmlElement& channel) {
  static const std::map<std::string, Duration> periods{{"hourly", 1h},
                                                       {"daily", one_day},
                                                       {"weekly", 7 * one_day},
                                                       {"monthly", 30 * one_day},
                                                       {"yearly", 365 * one_day}};
  const auto period = periods.find(lower_case(channel.text_of("sy:updateperiod")));
  if (period == periods.end()) return {};
  const auto frequency = whole_number(channel.text_of("sy:updatefrequency")).value_or(1);
  return period->second / static_cast<int>(std::clamp<std::uint64_t>(frequency, 1, 1'000'000));
}

}  // namespace

void read_item_extensions(const XmlElement& element, Item& item) {
  const auto fill = [&element](RawText& text, Names names, Kind usual) {
    if (text.text.empty()) text = text_in(first_filled(element, names), usual);
  };
  fill(item.title, {"dc:title", "atom:title", "itunes:title"}, Kind::undeclared);
  fill(item.content, {"content:encoded", "xhtml:body", "atom:content"}, Kind::html);
  fill(item.summary, {"dc:description", "atom:summary", "itunes:summary", "itunes:subtitle"},
       Kind::undeclared);
  if (item.author.empty()) {
    item.author = trimmed(first_filled(element, {"dc:creator", "dc:author", "itunes:author"}).text);
  }
  if (!item.published) {
    item.published =
        first_date(element, {"atom:published", "dcterms:issued", "dc:date", "dcterms:created"});
  }
  if (!item.updated) {
    item.updated = first_date(element, {"atom:updated", "dcterms:modified", "dc:date"});
  }

  item.has_time_of_day = has_time_of_day(
      first_filled(element, {"pubdate", "published", "issued", "dc:date", "updated"}).text);

  read_media_rss(element, item);
  if (item.image_url.empty()) item.image_url = image_enclosure(item);
  if (item.image_url.empty()) item.image_url = itunes_image(element, item.feed_url);
  read_last_resorts(element, item);
  read_item_details(element, item);
}

void read_feed_extensions(const XmlElement& element, const BaseUrl& feed_url, ParsedFeed& feed) {
  if (feed.icon_url.empty()) feed.icon_url = itunes_image(element, feed_url);
  for (const auto& link : element.children) {
    if (!is_one_of(link.name, {"link", "atom:link"})) continue;
    feed.websub.offer(relation_of(link), link_in(link, link.attribute("href"), feed_url));
  }
  const auto& new_url = element.child("itunes:new-feed-url");
  if (new_url.text.size() <= longest_link)
    feed.new_url = absolute_url(trimmed(new_url.text), nullptr);
  feed.hints.interval = std::max(feed.hints.interval, syndication_interval(element));
  read_feed_details(element, feed_url, feed);
}

}  // namespace serene
