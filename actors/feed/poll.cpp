#include "actors/feed/poll.hpp"

#include "actors/feed/schedule.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/icon/icon_rules.hpp"
#include "actors/page/image_lookups.hpp"
#include "formats/http_headers.hpp"
#include "formats/identity.hpp"

namespace serene {
namespace {

constexpr std::size_t polls_remembered = 8;

void schedule(FeedRecord& feed, NextPoll next) {
  feed.next_poll_at = next.at;
  feed.reason = next.reason;
}

// Stores and logs what is news, and sanitises nothing else. Gives how many entries are new.
std::size_t take_entries(const Poll& poll, const ParsedFeed& document, Conclusion& conclusion) {
  auto& change = conclusion.change;
  const auto& name = poll.url.text();
  const auto seen = poll.store.read<Seen>(change.shard, Table::seen, name).value_or(Seen{});
  const auto matches = match_entries(seen, document, poll.now);
  change.put(Table::seen, name, matches.seen);
  for (const auto& key : matches.delisted) {
    change.erase(Table::entry, joined(name, key));
    change.erase(Table::found_image, joined(name, key));
  }
  std::vector<Entry> added;
  for (const auto& sighting : matches.sightings) {
    if (sighting.novelty == Novelty::none && !sighting.newly_listed) continue;
    auto entry = to_entry(document.items[sighting.item]);
    entry.key = sighting.key;
    entry.revision = sighting.revision;
    change.put(Table::entry, joined(name, entry.key), entry);
    if (sighting.novelty == Novelty::none) continue;
    ++conclusion.entries;
    if (sighting.novelty == Novelty::updated) {
      change.log({poll.now, Event::Type::updated_entry, name,
                  with_found_image(poll.store, poll.url, std::move(entry))});
    } else {
      change.log({poll.now, Event::Type::new_entry, name, entry});
      added.push_back(std::move(entry));
    }
  }
  const auto count = added.size();
  schedule_image_lookups(change, name, std::move(added), poll.now);
  return count;
}

// R11.
void note_redirects(const Poll& poll, FeedRecord& feed) {
  const auto& redirects = poll.outcome.redirects;
  const bool moving = poll.outcome.redirected() && redirects.permanent && !poll.first_add;
  feed.moves_in_a_row = moving && feed.moving_to == redirects.url ? feed.moves_in_a_row + 1 : 1;
  feed.moving_to = moving ? redirects.url : "";
  if (feed.moves_in_a_row < promised::polls_to_confirm_move) return;
  feed.moved_to = redirects.url == poll.url.text() ? "" : redirects.url;
  feed.moving_to.clear();
}

void note_success(const Poll& poll, FeedRecord& feed, Conclusion& conclusion) {
  const auto& response = *poll.outcome.response;
  const auto& document = *poll.reading;
  const auto added = document ? take_entries(poll, *document, conclusion) : 0;
  // The first document is all new, which says nothing of the feed's pace.
  if (feed.body_hash) {
    feed.rhythm =
        next_rhythm(feed.rhythm, added, document ? document->items.size() : 0, poll.settings);
  }
  note_redirects(poll, feed);
  if (document) {
    feed.title = document->title;
    feed.site_url = document->site_url;
    feed.declared_icon = document->icon_url;
    feed.hints = document->hints;
    feed.body_hash = stable_hash(response.body);
    search_for_icon(conclusion.change, poll.store, poll.url.text(),
                    icon_candidates(feed, url_of(fetch_url_of(feed, poll.url))), poll.first_add,
                    poll.now);
  }
  feed.validators = validators_after(response, std::move(feed.validators));
  feed.freshness =
      freshness(response, poll.wall_clock).value_or(response.status == 304 ? feed.freshness : 0ms);
  feed.status = FeedStatus::active;
  feed.failures = 0;
  feed.last_error.reset();
  schedule(feed,
           after_success(feed, poll.settings, jitter_for(poll.url.text(), poll.now), poll.now));
}

void note_failure(const Poll& poll, FeedRecord& feed) {
  const auto& outcome = poll.outcome;
  const auto jitter = jitter_for(poll.url.text(), poll.now);
  feed.last_error = poll.reading.error();
  feed.moving_to.clear();
  if (outcome.failed_with(ErrorCode::robots_disallowed)) {
    feed.status = FeedStatus::disallowed;
    schedule(feed, {after_success(feed, poll.settings, jitter, poll.now).at, Reason::disallowed});
    return;
  }
  ++feed.failures;
  if (outcome.status() == 410) {
    feed.status = FeedStatus::gone;
    feed.next_poll_at.reset();
    feed.reason = Reason::gone;
    return;
  }
  feed.status = FeedStatus::backoff;
  const auto asked_wait =
      outcome.response ? retry_after(*outcome.response, poll.wall_clock) : std::nullopt;
  schedule(feed, after_failure(feed, poll.settings, asked_wait, jitter, poll.now));
}

}  // namespace

Reading read_feed(const Outcome& outcome, const FeedRecord& known, Time now, Time wall_clock) {
  if (!outcome.response) return fail(outcome.response.error());
  const auto& response = *outcome.response;
  if (response.status == 304 && known.body_hash) return std::nullopt;
  if (!response.successful() || is_bot_challenge(response)) {
    auto error = error_of(response);
    if (const auto wait = retry_after(response, wall_clock)) error.retry_at = now + *wait;
    return fail(std::move(error));
  }
  if (known.body_hash == stable_hash(response.body)) return std::nullopt;
  return parse_feed(response.body, outcome.redirects.url, response.header("Content-Type"));
}

Conclusion conclude(const Poll& poll, const FeedRecord& before) {
  Conclusion conclusion{Change{shard_of(poll.url.host())}};
  auto feed = before;
  feed.redirects.reset();
  poll.reading ? note_success(poll, feed, conclusion) : note_failure(poll, feed);

  if (feed.recent.size() >= polls_remembered) feed.recent.erase(feed.recent.begin());
  feed.recent.push_back({poll.now, poll.outcome.status(),
                         feed.last_error ? std::optional{feed.last_error->code} : std::nullopt,
                         static_cast<std::uint32_t>(conclusion.entries)});
  if (feed.status != before.status || feed.moved_to != before.moved_to) {
    conclusion.change.log({.at = poll.now,
                           .type = Event::Type::feed,
                           .feed_url = poll.url.text(),
                           .url = fetch_url_of(feed, poll.url),
                           .status = feed.status});
  }
  save_feed(conclusion.change, poll.url, before, feed);
  return conclusion;
}

}  // namespace serene
