#include "formats/feed/readers.hpp"

#include <fmt/core.h>
#include <sodium/utils.h>

#include <algorithm>

#include "formats/text/charset.hpp"
#include "formats/text/date.hpp"
#include "formats/text/scan.hpp"
#include "util/bytes.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t item_limit = 200'000;
constexpr std::size_t enclosure_limit = 100;
constexpr std::size_t longest_inherited_author = 256;

// Publishers escape a link and then wrap it in CDATA, or escape it twice.
std::string unescaped(std::string_view link) {
  std::string result;
  while (contains(link, "&amp;")) result.append(take_through(link, "&amp;")).append("&");
  return result.append(link);
}

bool is_empty(const Item& item) {
  const std::initializer_list<std::string_view> texts{
      item.id,           item.url,       item.title.text,   item.author,      item.summary.text,
      item.content.text, item.image_url, item.comments_url, item.external_url};
  return std::ranges::all_of(texts, &std::string_view::empty) && !item.published && !item.updated &&
         item.enclosures.empty() && item.tags.empty() && item.authors.empty() && !item.podcast;
}

}  // namespace

Result<void> add_item(ParsedFeed& feed, Item item) {
  if (is_empty(item)) return {};
  if (feed.items.size() == item_limit) {
    return fail(ErrorCode::too_large, fmt::format("it has more than {} items", item_limit));
  }
  feed.items.push_back(std::move(item));
  return {};
}

std::string_view inheritable_author(std::string_view author) {
  return author.size() <= longest_inherited_author ? author : std::string_view{};
}

void add_enclosure(Item& item, Enclosure enclosure) {
  auto& all = item.enclosures;
  if (enclosure.url.empty() || all.size() == enclosure_limit) return;
  if (std::ranges::find(all, enclosure.url, &Enclosure::url) != all.end()) return;
  enclosure.type = lower_case(enclosure.type);
  if (enclosure.length == 0U) enclosure.length.reset();  // how publishers say "unknown"
  item.misread_by_first_release |= enclosure.url.starts_with("magnet:");
  all.push_back(std::move(enclosure));
}

bool is_picture(const Enclosure& enclosure) {
  const auto type = lower_case(enclosure.type);
  if (enclosure.url.starts_with("magnet:")) return false;
  if (type.starts_with("image")) return true;
  if (contains(type, "/") && !type.ends_with("/octet-stream")) return false;
  const std::string_view url = enclosure.url;
  const auto path = url.substr(0, url.find_first_of("?#"));
  return is_one_of(lower_case(path.substr(path.rfind('.') + 1)),
                   {"jpg", "jpeg", "png", "gif", "webp", "avif"});
}

std::string image_enclosure(const Item& item) {
  const auto found = std::ranges::find_if(item.enclosures, is_picture);
  return found == item.enclosures.end() ? std::string{} : found->url;
}

const XmlElement& first_filled(const XmlElement& parent, Names names) {
  static const XmlElement missing;
  for (const auto name : names) {
    for (const auto& child : parent.children) {
      if (child.name == name && !trimmed(child.text).empty()) return child;
    }
  }
  return missing;
}

std::optional<Time> first_date(const XmlElement& parent, Names names) {
  for (const auto name : names) {
    for (const auto& child : parent.children) {
      if (child.name != name) continue;
      if (const auto date = parse_date(child.text)) return date;
    }
  }
  return std::nullopt;
}

std::string_view first_attribute(const XmlElement& element, Names names) {
  for (const auto name : names) {
    if (const auto value = element.attribute(name); !value.empty()) return value;
  }
  return {};
}

std::string link_at(const XmlElement& element, Names attributes, const BaseUrl& feed_url) {
  const auto link = first_attribute(element, attributes);
  return link_in(element, link.empty() ? element.text : link, feed_url);
}

std::string link_in(const XmlElement& element, std::string_view link, const BaseUrl& feed_url) {
  return absolute_url(unescaped(link), element.base ? element.base : feed_url);
}

std::string file_at(const XmlElement& element, Names attributes, const BaseUrl& feed_url) {
  if (auto url = link_at(element, attributes, feed_url); !url.empty()) return url;
  const auto link = first_attribute(element, attributes);
  return magnet_link(unescaped(link.empty() ? element.text : link));
}

std::string_view relation_of(const XmlElement& link) {
  auto relation = link.attribute("rel");
  take(relation, "http://www.iana.org/assignments/relation/");
  return relation;
}

RawText text_in(const XmlElement& element, RawText::Kind usual) {
  RawText raw{std::string{trimmed(element.text)}, usual, element.base};
  if (element.attribute("mode") == "base64") {
    raw.text = to_utf8(from_base64(raw.text).value_or(""), "charset=utf-8");
  }
  const auto type = lower_case(element.attribute("type"));
  if (element.has_markup || contains(type, "html")) {
    raw.kind = RawText::Kind::html;
  } else if (type.starts_with("text") || type == "plain") {
    raw.kind = RawText::Kind::plain;
  } else if (contains(type, "/") && element.name.ends_with("content")) {
    raw.text.clear();  // Atom lets content be a picture or any other file
  }
  return raw;
}

std::string alternate_link(const XmlElement& parent, std::string_view name,
                           const BaseUrl& feed_url) {
  std::string other_type;
  for (const auto& link : parent.children) {
    if (link.name != name) continue;
    const auto relation = relation_of(link);
    if (!relation.empty() && !equals_ignoring_case(relation, "alternate")) continue;
    auto url = link_at(link, {"href"}, feed_url);
    const auto type = link.attribute("type");
    if (!url.empty() && (type.empty() || contains(type, "html"))) return url;
    if (other_type.empty()) other_type = std::move(url);
  }
  return other_type;
}

}  // namespace serene
