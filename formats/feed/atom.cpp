#include "formats/feed/readers.hpp"
#include "formats/html/sanitiser.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

// Atom 0.3 and 1.0 (RFC 4287).
namespace serene {
namespace {

using Kind = RawText::Kind;

std::string_view author_of(const XmlElement& parent) {
  const auto& author = parent.child("author");
  const auto& detail = first_filled(author, {"name", "email"});
  return trimmed(detail.name.empty() ? author.text : detail.text);
}

Item read_entry(const XmlElement& element, const BaseUrl& feed_url) {
  Item item;
  item.feed_url = feed_url;
  item.id = element.text_of("id");
  item.url = alternate_link(element, "link", feed_url);
  if (item.url.empty()) {
    const auto& content = element.child("content");
    item.url = link_in(content, content.attribute("src"), feed_url);
  }
  if (item.url.empty()) item.url = absolute_url(item.id, nullptr);
  item.title = text_in(element.child("title"), Kind::plain);
  // With no type these are plain text by the RFC too, but in practice often HTML.
  item.summary = text_in(element.child("summary"), Kind::undeclared);
  item.content = text_in(first_filled(element, {"content"}), Kind::undeclared);
  item.author = author_of(element);
  item.published = first_date(element, {"published", "issued", "created"});
  item.updated = first_date(element, {"updated", "modified"});
  for (const auto& link : element.children) {
    if (link.name != "link" || relation_of(link) != "enclosure") continue;
    add_enclosure(item, {file_at(link, {"href"}, feed_url), std::string{link.attribute("type")},
                         whole_number(link.attribute("length"))});
  }
  read_item_extensions(element, item);
  if (item.author.empty()) item.author = author_of(element.child("source"));
  return item;
}

}  // namespace

Result<bool> take_atom_entry(std::span<XmlElement* const> path, const BaseUrl& feed_url,
                             ParsedFeed& feed) {
  if (path.size() != 2 || path.back()->name != "entry") return false;
  return add_item(feed, read_entry(*path.back(), feed_url)).map([] { return true; });
}

Result<ParsedFeed> read_atom(const XmlElement& root, const BaseUrl& feed_url, ParsedFeed feed) {
  feed.format = "atom";
  if (root.name == "entry") {  // an entry document: RFC 4287, section 2
    feed.items.push_back(read_entry(root, feed_url));
    return feed;
  }
  feed.title = plain_text(text_in(first_filled(root, {"title", "dc:title"}), Kind::plain));
  feed.site_url = alternate_link(root, "link", feed_url);
  const auto& icon = first_filled(root, {"icon", "webfeeds:icon", "logo"});
  feed.icon_url = link_in(icon, icon.text, feed_url);
  read_feed_extensions(root, feed_url, feed);
  const auto author = inheritable_author(author_of(root));
  for (auto& item : feed.items) {
    if (item.author.empty()) item.author = author;
  }
  return feed;
}

}  // namespace serene
