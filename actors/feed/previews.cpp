#include "actors/feed/previews.hpp"

#include <algorithm>
#include <limits>

#include "actors/feed/stored_feed.hpp"
#include "actors/runtime/parsing.hpp"

namespace serene {

std::optional<Result<Previewed>> stored_preview(const Store& store, const Url& url, Time now) {
  if (const auto feed = load_feed(store, url)) {
    if (feed->body_hash && !feed->entries_left_out) {
      auto listed =
          listed_entries(store, url, 0, std::numeric_limits<std::size_t>::max(), preview_bytes);
      return Previewed{true,
                       std::move(listed.entries),
                       listed.has_more,
                       {feed->title, feed->site_url, feed->declared_icon, feed->details}};
    }
    // robots.txt may have changed since the last poll, and asking it again costs no request.
    if (feed->last_error && feed->status != FeedStatus::disallowed) return fail(*feed->last_error);
  }
  const auto kept = store.read<PreviewRecord>(shard_of(url.host()), Table::preview, url.text());
  if (kept && now < kept->expires_at) {
    return kept->entries.map([&](const auto& entries) {
      return Previewed{true, entries, kept->cut_short, kept->heading};
    });
  }
  const auto wait = outstanding_wait(store, url, now);
  if (wait && wait->last_error) return fail(*wait->last_error);
  return std::nullopt;
}

Change keep_preview(const Url& url, const Result<Previewed>& preview, Time now) {
  const auto expires_at =
      preview ? now + promised::preview_lifetime
              : std::max(now + promised::first_backoff, preview.error().retry_at.value_or(now));
  Change change{shard_of(url.host())};
  change.put(
      Table::preview, url.text(),
      PreviewRecord{expires_at, preview.map([](const Previewed& all) { return all.entries; }),
                    preview && preview->cut_short, preview ? preview->heading : FeedHeading{}});
  return change;
}

Task<Result<Previewed>> parse_preview(Actor& self, Outcome outcome) {
  Parsing<FeedPart> parsing{self, {.url = outcome.redirects.url}, *outcome.response};
  Previewed preview;
  for (std::size_t bytes = 0;;) {
    auto part = co_await parsing.next_part();
    if (!part) co_return fail(part.error());
    preview.cut_short |= bytes >= preview_bytes && !part->entries.empty();
    if (preview.cut_short) part->entries.clear();
    for (auto& stored : part->entries) {
      bytes += approximate_size(stored.entry);
      preview.entries.push_back(std::move(stored.entry));
    }
    if (const auto& feed = part->summary) {
      preview.heading = {feed->title, feed->site_url, feed->icon_url, feed->details};
      co_return preview;
    }
  }
}

}  // namespace serene
