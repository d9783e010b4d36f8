
#include "formats/feed/feed.hpp"
#include "formats/feed/limits.hpp"
#include "formats/html/sanitiser.hpp"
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
  entry.enclosures = item.enclosures;
  for (auto& file : entry.enclosures) file.url = in_normal_form(std::move(file.url));

  auto summary = sanitise(item.summary, item.url, item.feed_url, options);
  auto content = item.content == item.summary
                     ? summary
                     : sanitise(item.content, item.url, item.feed_url, options);
  entry.summary = std::move(summary.text);
  entry.content_html = std::move(content.html.empty() ? summary.html : content.html);
  entry.image_url = in_normal_form(item.image_url);
  if (entry.image_url.empty()) entry.image_url = std::move(content.image_url);
  if (entry.image_url.empty()) entry.image_url = std::move(summary.image_url);
  return entry;
}

std::vector<Entry> entries_of(const ParsedFeed& feed, std::span<const std::string> embed_hosts) {
  std::vector<Entry> entries;
  for (auto& match : match_entries({}, feed, Time{}).by_item) {
    auto& entry =
        entries.emplace_back(to_entry(feed.items[match.item], std::move(match.key), embed_hosts));
    entry.revision = std::move(match.revision);
    apply_limits(entry);
  }
  return entries;
}

}  // namespace serene
