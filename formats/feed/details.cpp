#include "formats/feed/details.hpp"

#include <algorithm>

#include "formats/feed/limits.hpp"
#include "formats/feed/podcast.hpp"
#include "formats/html/sanitiser.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t most_tags = 100;
constexpr std::size_t most_authors = 100;
constexpr std::size_t longest_tag = 1000;
constexpr std::size_t longest_description = 4000;
// Every item gets a copy.
constexpr std::size_t most_inherited_bytes = 512;

void read_author(const XmlElement& element, const BaseUrl& feed_url, std::vector<Author>& authors) {
  const auto& name = first_filled(element, {"name", "atom:name", "email", "atom:email"});
  const auto& page = first_filled(element, {"uri", "atom:uri", "url"});
  add_author(authors, name.name.empty() ? element.text : name.text,
             link_in(page, page.text, feed_url));
}

// The first of these kinds of element that names anyone: publishers repeat one author in several.
std::vector<Author> authors_in(const XmlElement& parent, const BaseUrl& feed_url) {
  std::vector<Author> authors;
  for (const auto* kind : {"dc:creator", "author", "atom:author", "dc:author", "itunes:author"}) {
    for (const auto& child : parent.children) {
      if (child.name == kind) read_author(child, feed_url, authors);
    }
    if (!authors.empty()) break;
  }
  return authors;
}

std::string language_of(const XmlElement& element) {
  for (const auto text :
       {std::string_view{first_filled(element, {"language", "dc:language"}).text},
        element.attribute("xml:lang"),
        first_filled(element, {"content", "summary", "title"}).attribute("xml:lang")}) {
    if (auto tag = language_tag(text); !tag.empty()) return tag;
  }
  return {};
}

void read_tags(const XmlElement& element, Item& item) {
  if (is_one_of(element.name, {"category", "atom:category", "dc:subject"})) {
    const auto named = first_attribute(element, {"label", "term"});
    // Blogger also says in a category what kind of thing an entry is.
    if (!element.attribute("scheme").ends_with("#kind"))
      add_tag(item, named.empty() ? element.text : named);
  } else if (is_one_of(element.name, {"itunes:keywords", "media:keywords"})) {
    for (std::string_view rest = element.text; !rest.empty();)
      add_tag(item, take_through(rest, ","));
  }
}

void read_further_link(const XmlElement& link, Item& item) {
  const auto fill = [&](std::string& field) {
    if (field.empty()) field = link_at(link, {"href"}, item.feed_url);
  };
  if (link.name == "comments") fill(item.comments_url);
  if (link.name == "feedburner:origlink") item.external_url = link_at(link, {}, item.feed_url);
  if (!is_one_of(link.name, {"link", "atom:link"})) return;
  if (const auto type = link.attribute("type"); !type.empty() && !contains(type, "html")) return;
  if (relation_of(link) == "replies") fill(item.comments_url);
  if (is_one_of(relation_of(link), {"related", "via"})) fill(item.external_url);
}

}  // namespace

void read_item_details(const XmlElement& element, Item& item) {
  for (const auto& child : element.children) {
    read_tags(child, item);
    read_further_link(child, item);
  }
  item.authors = authors_in(element, item.feed_url);
  if (item.authors.empty()) item.authors = authors_in(element.child("source"), item.feed_url);
  item.language = language_of(element);
  item.podcast = read_podcast(element, item.feed_url);
}

void read_feed_details(const XmlElement& element, const BaseUrl& feed_url, ParsedFeed& feed) {
  auto& details = feed.details;
  details.description = description_in(
      text_in(first_filled(element, {"description", "subtitle", "tagline", "dc:description",
                                     "itunes:summary", "itunes:subtitle"}),
              RawText::Kind::undeclared));
  details.language = language_of(element);
  for (const auto* image :
       {&element.child("itunes:image"), &element.child("image").child("url"),
        &element.child("image"), &first_filled(element, {"logo", "atom:logo"})}) {
    if (details.image_url.empty())
      details.image_url = link_at(*image, {"href", "rdf:resource"}, feed_url);
  }
  // The author of an RSS channel is not that of its items.
  pass_on_to_items(feed,
                   feed.format == "atom" ? authors_in(element, feed_url) : std::vector<Author>{});
  const auto is_explicit = explicitness_of(element);
  for (auto& item : feed.items) {
    if (item.podcast && !item.podcast->explicit_) item.podcast->explicit_ = is_explicit;
  }
}

void add_tag(Item& item, std::string_view tag) {
  if (item.tags.size() == most_tags || tag.size() > longest_tag) return;
  auto text = plain_text({std::string{tag}, RawText::Kind::undeclared});
  if (!text.empty() && std::ranges::count(item.tags, text) == 0)
    item.tags.push_back(std::move(text));
}

void add_author(std::vector<Author>& authors, std::string_view name, std::string url) {
  name = trimmed(name);
  const auto is_repeat = [&](const Author& known) {
    return known.name == name && known.url == url;
  };
  if ((name.empty() && url.empty()) || authors.size() == most_authors ||
      std::ranges::any_of(authors, is_repeat))
    return;
  authors.push_back({std::string{name}, std::move(url)});
}

std::string language_tag(std::string_view text) {
  constexpr std::size_t longest = 35;
  std::string tag{trimmed(text)};
  std::ranges::replace(tag, '_', '-');
  const auto fits = [](char letter) {
    return is_letter(letter) || is_digit(letter) || letter == '-';
  };
  return tag.size() <= longest && std::ranges::all_of(tag, fits) ? tag : "";
}

std::string description_in(const RawText& raw) {
  return std::string{cut_to(plain_text(raw), longest_description)};
}

void pass_on_to_items(ParsedFeed& feed, std::vector<Author> authors) {
  std::size_t bytes = 0;
  std::erase_if(authors, [&bytes](const Author& author) {
    bytes += sizeof author + author.name.size() + author.url.size();
    return bytes > most_inherited_bytes;
  });
  for (auto& item : feed.items) {
    if (item.language.empty()) item.language = feed.details.language;
    if (item.authors.empty()) item.authors = authors;
  }
}

}  // namespace serene
