#include <algorithm>
#include <map>

#include "formats/feed/details.hpp"
#include "formats/feed/readers.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using Kind = RawText::Kind;

// What Media RSS says of an item, at whichever level of <media:group> and <media:content>.
class Media {
 public:
  explicit Media(Item& item) : item_{item} {}

  void read(const XmlElement& parent) {
    for (const auto& element : parent.children) {
      if (!element.name.starts_with("media:")) continue;
      if (element.name == "media:content") read_content(element);
      if (element.name == "media:thumbnail") thumbnail_.offer(url_of(element), element);
      if (element.name == "media:title") fill(item_.title, element);
      if (element.name == "media:description") fill(description_, element);
      read(element);
    }
  }

  std::string image_url() const { return picture_.url.empty() ? thumbnail_.url : picture_.url; }
  const RawText& description() const { return description_; }

 private:
  // The widest of those offered, or the first.
  struct Widest {
    std::string url;
    std::uint64_t width = 0;

    void offer(std::string candidate, const XmlElement& element) {
      const auto candidate_width = whole_number(element.attribute("width")).value_or(0);
      if (candidate.empty() || (!url.empty() && candidate_width <= width)) return;
      url = std::move(candidate);
      width = candidate_width;
    }
  };

  static void fill(RawText& text, const XmlElement& element) {
    if (text.text.empty()) text = text_in(element, Kind::undeclared);
  }

  std::string url_of(const XmlElement& element) const {
    return link_at(element, {"url"}, item_.feed_url);
  }

  void read_content(const XmlElement& element) {
    Enclosure file{url_of(element), lower_case(element.attribute("type")),
                   whole_number(element.attribute("filesize"))};
    const auto medium = element.attribute("medium");
    const bool playable = medium == "audio" || medium == "video" ||
                          file.type.starts_with("audio/") || file.type.starts_with("video/");
    const bool has_size_only = medium.empty() && file.type.empty() &&
                               !element.attribute("width").empty() &&
                               element.attribute("duration").empty();
    if (playable) {
      add_enclosure(item_, std::move(file));
    } else if (medium == "image" || has_size_only || is_picture(file)) {
      // WordPress lists the author's portrait first.
      if (!contains(file.url, "gravatar.com/avatar")) picture_.offer(std::move(file.url), element);
    }
  }

  Item& item_;
  Widest picture_;
  Widest thumbnail_;
  RawText description_;
};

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

  Media media{item};
  media.read(element);
  if (item.summary.text.empty()) item.summary = media.description();
  item.image_url = media.image_url();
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
  feed.hints.interval = std::max(feed.hints.interval, syndication_interval(element));
  read_feed_details(element, feed_url, feed);
}

}  // namespace serene
