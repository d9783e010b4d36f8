
#include "formats/feed/feed.hpp"
#include "formats/feed/limits.hpp"
#include "formats/feed/readers.hpp"
#include "formats/html/sanitiser.hpp"
#include "formats/identity/edits.hpp"
#include "formats/identity/hashes.hpp"
#include "formats/identity/identity.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

bool is_email_address(std::string_view text) {
  text = trimmed(text);
  return contains(text, "@") && !text.starts_with('@') && !contains(text, " ");
}

// The name in "me@example.com (Name)", "Name (me@example.com)" or "Name <me@example.com>".
std::string_view without_email_address(std::string_view author) {
  if (!author.ends_with(')') && !author.ends_with('>')) return author;
  const auto opening = author.ends_with(')') ? '(' : '<';
  const auto body = author.substr(0, author.size() - 1);
  const auto first = body.find(opening);
  if (first == std::string_view::npos) return author;
  if (is_email_address(body.substr(0, first))) return body.substr(first + 1);
  const auto last = body.rfind(opening);
  if (!is_email_address(body.substr(last + 1))) return author;
  return last == 0 ? body.substr(1) : body.substr(0, last);
}

std::string name_in(std::string_view author) {
  return plain_text({std::string{without_email_address(author)}, RawText::Kind::undeclared});
}

// The first that is not known to be small, or else the first.
std::string image_for(const Item& item, const Sanitised& content, const Sanitised& summary) {
  if (!item.image_url.empty() && !item.image_is_small) return item.image_url;
  if (auto enclosed = image_enclosure(item); !enclosed.empty() && enclosed != item.image_url)
    return enclosed;
  for (const auto* text : {&content, &summary}) {
    if (!text->image_url.empty() && !text->image_is_small) return text->image_url;
  }
  if (!item.image_url.empty()) return item.image_url;
  return content.image_url.empty() ? summary.image_url : content.image_url;
}

}  // namespace

Entry to_entry(const Item& item, std::string key, std::span<const std::string> embed_hosts) {
  // Keys differ only within a feed, and a reader may show several feeds on one page.
  const auto feed = static_cast<std::uint32_t>(item.feed_url ? hash_of(item.feed_url->text()) : 0);
  const ContentOptions options{fmt::format("sb-{}-{:08x}", key, feed), embed_hosts};
  Entry entry;
  entry.key = std::move(key);
  entry.id = item.id;
  entry.url = in_normal_form(item.url);
  entry.title = plain_text(item.title);
  entry.author = name_in(item.author);
  for (const auto& author : item.authors)
    entry.authors.push_back({name_in(author.name), author.url});
  entry.tags = item.tags;
  entry.language = item.language;
  entry.comments_url = in_normal_form(item.comments_url);
  entry.external_url = in_normal_form(item.external_url);
  entry.podcast = item.podcast;
  entry.published = item.published;
  entry.updated = item.updated;
  Item files{.enclosures = item.enclosures};
  for (const auto& picture : item.pictures) add_enclosure(files, picture);
  entry.enclosures = std::move(files.enclosures);
  for (auto& file : entry.enclosures) file.url = in_normal_form(std::move(file.url));

  auto summary = sanitise(item.summary, item.url, item.feed_url, options);
  auto content = item.content == item.summary
                     ? summary
                     : sanitise(item.content, item.url, item.feed_url, options);
  entry.summary = std::move(summary.text);
  entry.content_html = std::move(content.html.empty() ? summary.html : content.html);
  entry.image_url = in_normal_form(image_for(item, content, summary));
  return entry;
}

std::vector<Entry> entries_of(const ParsedFeed& feed, std::span<const std::string> embed_hosts) {
  std::vector<Entry> entries;
  auto matches = match_entries({}, feed, {});
  for (const auto& match : matches.by_item) {
    auto& seen = matches.seen.entries[entries.size()];
    auto& entry = entries.emplace_back(to_entry(feed.items[match.item], seen.key, embed_hosts));
    note_version(seen, entry, match, 0);
    apply_limits(entry);
  }
  return entries;
}

}  // namespace serene
