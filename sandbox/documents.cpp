#include "sandbox/documents.hpp"

#include <algorithm>

#include "formats/feed/limits.hpp"
#include "formats/feed/rebase.hpp"
#include "formats/html/page.hpp"
#include "formats/http/robots.hpp"
#include "formats/identity/skim.hpp"
#include "util/codec.hpp"

namespace serene {
namespace {

constexpr std::size_t part_bytes = 2'000'000;

// A first document lists the past, except for what has appeared since an import's state was taken.
Backfill backfill_of(const ParseJob& job, const Seen& before, std::optional<Time> oldest_known) {
  if (!job.is_first) return {};
  const bool has_known_ids = !before.known_ids.empty();
  if (before.known_until) return {*before.known_until, !has_known_ids};
  const Time news_after =
      std::chrono::floor<std::chrono::seconds>(job.news_after.value_or(Time::max()));
  if (!has_known_ids) return {news_after, !job.rebuilt};
  // An application may have dropped its oldest entries, or know them all by other IDs.
  return {std::min(news_after, oldest_known.value_or(std::min(news_after, job.poll.now) - one_day)),
          false};
}

Result<MatchedFeed> read_and_match(const ParseJob& job, std::string body, const Seen& before) {
  // After a document that was stored only in part, an unchanged item may have to be stored again.
  if (job.stored.empty()) {
    if (auto skimmed = skim_feed(body, job.url, job.content_type, before, job.poll))
      return std::move(*skimmed);
  }
  auto feed = parse_feed(std::move(body), job.url, job.content_type, job.links);
  if (!feed) return fail(feed.error());
  if (job.with_entries) return match_feed(std::move(*feed), before, job.poll);
  const auto listed = feed->items.size();
  return MatchedFeed{std::move(*feed), {}, listed};
}

// As the publisher wrote it, unless that is no HTML.
std::string raw_html_of(const Item& item, const Entry& entry) {
  const auto& raw = item.content.text.empty() ? item.summary : item.content;
  return raw.kind == RawText::Kind::plain ? std::string{entry.content_html} : raw.text;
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
  std::optional<MirroredDocument> document;
  if (job.with_document) document = for_mirror(body, job.url, job.content_type);
  const auto before = job.seen.empty() ? Seen{} : decode<Seen>(job.seen);
  auto read = read_and_match(job, std::move(body), before);
  if (!read) return fail(read.error());
  auto& [feed, matches, listed] = *read;
  summary_ = {feed.format, feed.title,    feed.site_url, feed.icon_url,
              feed.hints,  feed.warnings, listed};
  summary_.websub = std::move(feed.websub);
  summary_.details = std::move(feed.details);
  summary_.new_url = std::move(feed.new_url);
  summary_.document = std::move(document);
  if (!job.with_entries) {
    for (const auto& item : feed.items)
      summary_.newest = std::max({summary_.newest, item.published, item.updated});
    return Nothing{};
  }

  matches_ = std::move(matches);
  backfill_ = backfill_of(job, before, matches_->oldest_known);
  items_ = std::move(feed.items);
  embed_hosts_ = job.embed_hosts;
  with_raw_ = job.with_raw;
  stored_ = job.stored;
  poll_ = job.poll.number;
  return Nothing{};
}

// By a document that was stored only in part.
bool Document::is_stored_otherwise(const SeenEntry& entry) const {
  const auto row = stored_.find(entry.key);
  return row != stored_.end() && row->second != entry.revision;
}

EntryToStore Document::make_entry(const ItemMatch& match, SeenEntry& seen) {
  // The item's memory is free before the next one is sanitised.
  const auto item = std::move(items_[match.item]);
  const bool was_overwritten = !match.is_new && is_stored_otherwise(seen);
  EntryToStore stored{.entry = to_entry(item, seen.key, embed_hosts_)};
  auto& entry = stored.entry;
  stored.cause = note_version(seen, entry, match, poll_);
  if (stored.cause.empty() && was_overwritten && is_stored_otherwise(seen))
    stored.cause = "an edit of it was taken back";
  if (!stored.cause.empty()) stored.novelty = Novelty::updated;
  if (match.is_new) {
    stored.novelty = Novelty::added;
    stored.cause = match.cause;
  }
  stored.announced = stored_.contains(entry.key) && !is_stored_otherwise(seen);

  const auto date = item.published ? item.published : item.updated;
  stored.backfill = match.backfill || (date ? *date < backfill_.before : backfill_.undated);
  stored.shortened = apply_limits(entry);
  stored.text_left_out = entry.summary.size() + entry.content_html.size() > largest_entry_text;
  if (stored.text_left_out) entry.summary = entry.content_html = {};
  if (with_raw_) entry.content_raw = raw_html_of(item, entry);
  if (entry.content_raw.size() > largest_entry_text) {
    entry.content_raw = {};
    stored.text_left_out = true;
  }
  return stored;
}

FeedSummary Document::conclude() {
  if (!matches_) return std::move(summary_);
  auto& seen = matches_->seen;
  summary_.delisted = std::move(matches_->delisted);
  if (!stored_.empty()) {
    for (std::size_t index = 0; index < matches_->by_item.size(); ++index)
      stored_.erase(seen.entries[index].key);
    summary_.delisted.clear();
    for (const auto& [key, revision] : stored_) summary_.delisted.push_back(key);
  }
  summary_.settled = take_settled_edits(seen, summary_.delisted, poll_);
  summary_.seen = encode(seen);
  return std::move(summary_);
}

std::string Document::next_part() {
  has_more_ = false;
  if (only_part_) return std::move(*only_part_);
  Result<FeedPart> part;
  const auto count = matches_ ? matches_->by_item.size() : 0;
  for (std::size_t bytes = 0; next_match_ < count && bytes < part_bytes; ++next_match_) {
    const auto& match = matches_->by_item[next_match_];
    auto& seen = matches_->seen.entries[next_match_];
    // Only the others are sanitised, which is the costly step.
    if (match.unchanged && !is_stored_otherwise(seen)) continue;
    bytes += size_in_part(part->entries.emplace_back(make_entry(match, seen)).entry);
  }
  has_more_ = next_match_ < count;
  if (!has_more_) part->summary = conclude();
  return encode(part);
}

}  // namespace serene
