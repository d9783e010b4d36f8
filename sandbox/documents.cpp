#include "sandbox/documents.hpp"

#include <algorithm>
#include <set>

#include "formats/feed/limits.hpp"
#include "formats/html/page.hpp"
#include "formats/http/robots.hpp"
#include "util/codec.hpp"

namespace serene {
namespace {

constexpr std::size_t part_bytes = 2'000'000;

// Takes the item, so that its memory is free before the next one is sanitised.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
EntryToStore entry_for(ItemMatch match, Item item, std::span<const std::string> embed_hosts) {
  EntryToStore stored{match.novelty, to_entry(item, std::move(match.key), embed_hosts)};
  stored.cause = std::move(match.cause);
  auto& entry = stored.entry;

  entry.revision = std::move(match.revision);
  stored.shortened = apply_limits(entry);
  stored.text_left_out = entry.summary.size() + entry.content_html.size() > largest_entry_text;
  if (stored.text_left_out) entry.summary = entry.content_html = {};
  return stored;
}

// A first document lists the past, except for what has appeared since an import's state was taken.
Backfill backfill_of(const ParseJob& job, bool has_known_ids, std::optional<Time> oldest_known) {
  if (!job.is_first) return {};
  const Time news_after =
      std::chrono::floor<std::chrono::seconds>(job.news_after.value_or(Time::max()));
  if (!has_known_ids) return {news_after, !job.rebuilt};
  // An application may have dropped its oldest entries, or know them all by other IDs.
  return {std::min(news_after, oldest_known.value_or(std::min(news_after, job.now) - one_day)),
          false};
}

// A publisher may put its bulk in any field.
std::size_t size_in_part(const Entry& entry) {
  auto bytes = approximate_size(entry) + entry.author.size() + entry.image_url.size();
  for (const auto& enclosure : entry.enclosures)
    bytes += enclosure.url.size() + enclosure.type.size();
  for (const auto& author : entry.authors) bytes += author.name.size() + author.url.size();
  if (entry.podcast) bytes += encode(*entry.podcast).size();
  return bytes + entry.comments_url.size() + entry.external_url.size();
}

}  // namespace

Document::Document(const ParseJob& job, std::string body) {
  if (job.resource == Resource::page) {
    only_part_ =
        encode(Result<std::string>{find_images(body, job.url, job.content_type).preview()});
  } else if (job.resource == Resource::robots) {
    only_part_ = encode(Result<RobotsRules>{parse_robots(body, job.agent)});
  } else if (const auto read = read_feed(job, std::move(body)); !read) {
    only_part_ = encode(read);
  }
}

Result<Nothing> Document::read_feed(const ParseJob& job, std::string body) {
  auto feed = parse_feed(std::move(body), job.url, job.content_type);
  if (!feed) return fail(feed.error());
  summary_ = {feed->format, feed->title,    feed->site_url,    feed->icon_url,
              feed->hints,  feed->warnings, feed->items.size()};
  summary_.websub = std::move(feed->websub);
  summary_.details = std::move(feed->details);
  for (const auto& item : feed->items)
    summary_.newest = std::max({summary_.newest, item.published, item.updated});
  if (!job.with_entries) return Nothing{};

  const auto before = job.seen.empty() ? Seen{} : decode<Seen>(job.seen);
  auto matches = match_entries(before, *feed, job.now);
  backfill_ = backfill_of(job, !before.known_ids.empty(), matches.oldest_known);
  summary_.seen = encode(matches.seen);
  summary_.delisted = std::move(matches.delisted);
  items_ = std::move(feed->items);
  embed_hosts_ = job.embed_hosts;
  matches_ = std::move(matches.by_item);
  stored_ = job.stored;
  if (!stored_.empty()) reconcile_with_stored();
  // Only these are sanitised, which is the costly step.
  std::erase_if(matches_, [](const ItemMatch& each) {
    return each.novelty == Novelty::none && !each.newly_listed && !each.outdated;
  });
  return Nothing{};
}

// The parts that were stored may have announced what this document has taken back.
void Document::reconcile_with_stored() {
  std::set<std::string_view> listed;
  for (auto& match : matches_) {
    listed.insert(match.key);
    const auto row = stored_.find(match.key);
    if (row == stored_.end() || row->second == match.revision) continue;
    if (match.novelty == Novelty::none && !match.outdated) {
      match.novelty = Novelty::updated;
      match.cause = "an edit of it was taken back";
    }
  }
  summary_.delisted.clear();
  for (const auto& [key, revision] : stored_) {
    if (!listed.contains(key)) summary_.delisted.push_back(key);
  }
}

std::string Document::next_part() {
  has_more_ = false;
  if (only_part_) return std::move(*only_part_);
  Result<FeedPart> part;
  for (std::size_t bytes = 0; next_match_ < matches_.size() && bytes < part_bytes;) {
    auto& match = matches_[next_match_++];
    auto& item = items_[match.item];
    const auto date = item.published ? item.published : item.updated;
    const bool backfill =
        match.maybe_forgotten || (date ? *date < backfill_.before : backfill_.undated);
    auto& added =
        part->entries.emplace_back(entry_for(std::move(match), std::move(item), embed_hosts_));
    const auto row = stored_.find(added.entry.key);
    added.backfill = backfill;
    added.announced = row != stored_.end() && row->second == added.entry.revision;
    bytes += size_in_part(added.entry);
  }
  has_more_ = next_match_ < matches_.size();
  if (!has_more_) part->summary = std::move(summary_);
  return encode(part);
}

}  // namespace serene
