#include "formats/identity/skim.hpp"

#include <fmt/core.h>

#include <cstring>
#include <unordered_map>

#include "formats/identity/candidates.hpp"
#include "model/promises.hpp"
#include "util/text.hpp"

// Each known item is cut out of the text, and a tiny one that stands for it is put in its place.
// The search for items knows no XML. But bytes that were a whole item once still are, and a
// stand-in that has landed in a comment or the like is missed when the rest has been parsed.
namespace serene {
namespace {

struct StandIn {
  std::uint64_t written = 0;  // its own bytes
  std::size_t entry = 0;
};

struct Abridged {
  std::string text;
  std::vector<StandIn> stand_ins;
};

// A template may leave only a date or an author, which is nothing to read or follow.
bool is_blank(const Item& item) {
  return item.id.empty() && item.url.empty() && item.title.text.empty() &&
         item.summary.text.empty() && item.content.text.empty() && item.image_url.empty() &&
         item.enclosures.empty();
}

// Feeds are full of `<`, at each of which string_view's own search would stop.
std::size_t find(std::string_view text, std::string_view part) {
  const auto* const found =
      static_cast<const char*>(memmem(text.data(), text.size(), part.data(), part.size()));
  return found == nullptr ? std::string_view::npos : found - text.data();
}

Abridged abridge(std::string_view text, std::string_view element, const Seen& before) {
  std::unordered_map<std::uint64_t, std::size_t> known;
  for (std::size_t index = 0; index < before.entries.size(); ++index) {
    if (const auto& written = before.entries[index].written) known.emplace(written->bytes, index);
  }
  Abridged abridged;
  if (known.empty()) return abridged;
  const auto opening = fmt::format("<{}", element);
  const auto closing = fmt::format("</{}>", element);
  for (auto end = find(text, closing); end != std::string_view::npos; end = find(text, closing)) {
    const auto piece = text.substr(0, end + closing.size());
    text.remove_prefix(piece.size());
    const auto start = std::min(find(piece, opening), piece.size());
    const auto entry = known.find(stable_hash(piece.substr(start)));
    if (entry == known.end()) {
      abridged.text += piece;
      continue;
    }
    const auto stand_in = fmt::format("{}><id>{:x}</id>{}", opening, entry->first, closing);
    abridged.text.append(piece.substr(0, start)).append(stand_in);
    abridged.stand_ins.push_back({stable_hash(stand_in), entry->second});
  }
  if (!abridged.stand_ins.empty()) abridged.text += text;
  return abridged;
}

// False unless each is an item, and in the setting in which its entry was read.
bool find_stand_ins(ParsedFeed& feed, const std::vector<StandIn>& stand_ins, const Seen& before) {
  const Setting setting{feed};
  auto next = stand_ins.begin();
  for (auto& item : feed.items) {
    if (next == stand_ins.end() || item.written != next->written) continue;
    const auto& entry = before.entries[next->entry];
    if (!entry.written || setting.of(item, entry.source) != entry.written->setting) return false;
    item.written = entry.written->bytes;
    item.stands_for = (next++)->entry;
  }
  return next == stand_ins.end();
}

}  // namespace

MatchedFeed match_feed(ParsedFeed feed, const Seen& before, const PollTime& poll) {
  const auto listed = feed.items.size();
  std::erase_if(feed.items, is_blank);
  auto matches = match_entries(before, feed, poll);
  return {std::move(feed), std::move(matches), listed};
}

std::optional<MatchedFeed> skim_feed(std::string_view bytes, std::string_view url,
                                     std::string_view content_type, const Seen& before,
                                     const PollTime& poll) {
  if (before.entries.empty() || bytes.size() > promised::feed_bytes) return std::nullopt;
  const bool is_atom = find(bytes, "</item>") == std::string_view::npos;
  auto [text, stand_ins] = abridge(bytes, is_atom ? "entry" : "item", before);
  if (stand_ins.empty()) return std::nullopt;
  auto feed = parse_feed(std::move(text), url, content_type);
  if (!feed || !find_stand_ins(*feed, stand_ins, before)) return std::nullopt;
  auto matched = match_feed(std::move(*feed), before, poll);
  for (const auto& match : matched.matches.by_item) {
    if (matched.feed.items[match.item].stands_for && !match.unchanged) return std::nullopt;
  }
  return matched;
}

}  // namespace serene
