#include "actors/images/icon_rules.hpp"

#include <algorithm>

#include "actors/host/host_name.hpp"
#include "formats/http/headers.hpp"
#include "formats/http/image_shape.hpp"
#include "formats/http/image_type.hpp"
#include "formats/http/validators.hpp"

namespace serene {

std::vector<std::string> icon_candidates(const FeedRecord& feed, const Url& fetch_url) {
  std::vector<std::string> candidates;
  if (const auto declared = Url::parse(feed.declared_icon)) candidates.push_back(declared->text());
  for (const auto& origin :
       {Url::parse(feed.site_url).value_or(fetch_url).origin(), fetch_url.origin()}) {
    for (const auto path : promised::icon_paths) {
      auto url = origin + std::string{path};
      if (std::ranges::find(candidates, url) == candidates.end())
        candidates.push_back(std::move(url));
    }
  }
  return candidates;
}

bool is_concealed(const Url& feed, const Url& icon) {
  return is_private_name(feed) && std::ranges::count(promised::icon_paths, icon.target()) == 0;
}

std::string shown_icon_url(const Url& feed, const std::string& icon_url) {
  const auto icon = Url::parse(icon_url);
  if (!icon) return {};
  return is_concealed(feed, *icon) ? icon->origin().append(private_path) : icon_url;
}

void search_for_icon(Change& change, const Store& store, const std::string& feed_url,
                     std::vector<std::string> candidates, bool first, Time now) {
  const auto before = store.read<IconSearch>(change.shard, Table::icon_search, feed_url);
  if (before && before->candidates == candidates) return;
  if (before) change.cancel(job_for(*before, change.shard, feed_url));
  auto search = before.value_or(IconSearch{});
  search.first = first && !before;  // P11 exempts no icon that a later poll names
  search.candidates = std::move(candidates);
  // Some feeds declare their icon under a new query at every poll.
  search.next_at = search.searched_at ? std::max(now, *search.searched_at + one_day) : now;
  change.put(Table::icon_search, feed_url, search);
  change.schedule(job_for(search, change.shard, feed_url));
}

ScheduledJob job_for(const IconSearch& search, Shard shard, const std::string& feed_url) {
  return {shard, JobKind::icon, url_of(search.candidates.at(0)).host(), search.next_at, feed_url};
}

IconRecord after_check(IconRecord record, const Outcome& outcome, Time now, Time wall_clock) {
  const auto& response = outcome.response;
  const auto asked_wait = response ? retry_after(*response, wall_clock) : std::nullopt;
  record.checked_at = now;
  record.next_check_at = now + std::max(promised::icon_lifetime, asked_wait.value_or(0ms));
  record.expires_at = now + icon_memory;
  record.redirects.reset();
  if (is_temporary(response)) return record;

  const bool unchanged = response && response->status == 304 && !record.bytes.empty();
  const auto media_type =
      response && response->successful() ? image_media_type(response->body) : "";
  record.usable = unchanged || !media_type.empty();
  if (record.usable)
    record.validators =
        validators_after(*response, outcome.redirects.url, record.validators, wall_clock);
  if (!media_type.empty()) {
    record.media_type = media_type;
    record.bytes = response->body;
  }
  return record;
}

IconVerdict verdict_of(const IconRecord& record) {
  return {.usable = record.usable,
          .media_type = record.media_type,
          .digest = stable_hash(record.bytes),
          .next_check_at = record.next_check_at,
          .oblong = is_oblong(record.bytes)};
}

}  // namespace serene
