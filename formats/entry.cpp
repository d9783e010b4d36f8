#include <array>

#include "base/text.hpp"
#include "formats/feed.hpp"
#include "formats/hashes.hpp"
#include "formats/identity.hpp"
#include "formats/sanitiser.hpp"
#include "formats/scan.hpp"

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

std::uint64_t first_revision_rule(const Item& item, std::uint64_t body) {
  return combined({hash_of_link(item.url), hash_of(item.title.text), body, hash_of(item.author),
                   hash_of_file(item.image_url)});
}

}  // namespace

// To make an edit of another field count, append a rule. Those that are here never change.
std::span<const RevisionRule> revision_rules() {
  static constexpr auto rules = std::to_array<RevisionRule>({first_revision_rule});
  return rules;
}

Entry to_entry(const Item& item) {
  Entry entry;
  entry.id = item.id;
  entry.url = item.url;
  entry.title = plain_text(item.title);
  entry.author =
      plain_text({std::string{without_email_address(item.author)}, RawText::Kind::undeclared});
  entry.published = item.published;
  entry.updated = item.updated;
  entry.enclosures = item.enclosures;

  auto summary = sanitise(item.summary, item.url, item.feed_url);
  auto content = sanitise(item.content, item.url, item.feed_url);
  entry.summary = std::move(summary.text);
  entry.content_html = std::move(content.html.empty() ? summary.html : content.html);
  entry.image_url = item.image_url;
  if (entry.image_url.empty()) entry.image_url = std::move(content.image_url);
  if (entry.image_url.empty()) entry.image_url = std::move(summary.image_url);
  return entry;
}

std::vector<Entry> entries_of(const ParsedFeed& feed) {
  std::vector<Entry> entries;
  for (auto& sighting : match_entries({}, feed, Time{}).sightings) {
    auto& entry = entries.emplace_back(to_entry(feed.items[sighting.item]));
    entry.key = std::move(sighting.key);
    entry.revision = std::move(sighting.revision);
  }
  return entries;
}

}  // namespace serene
