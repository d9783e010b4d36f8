#include "actors/feed/poll.hpp"

#include "actors/feed/schedule.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/icon/icon_rules.hpp"
#include "formats/http_headers.hpp"

namespace serene {
namespace {

constexpr std::size_t polls_remembered = 8;

void schedule(FeedRecord& feed, NextPoll next) {
  feed.next_poll_at = next.at;
  feed.reason = next.reason;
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

void note_success(const Poll& poll, FeedRecord& feed, Change& change) {
  const auto& response = *poll.outcome.response;
  const auto& document = *poll.reading;

  // The first document is all new, which says nothing of the feed's pace.
  if (feed.body_hash) {
    feed.rhythm = next_rhythm(feed.rhythm, document ? document->added : 0,
                              document ? document->summary.items : 0, poll.settings);
  }
  note_redirects(poll, feed);
  if (document) {
    feed.title = document->summary.title;
    feed.site_url = document->summary.site_url;
    feed.declared_icon = document->summary.icon_url;
    feed.hints = document->summary.hints;
    feed.body_hash = document->body_hash;
    search_for_icon(change, poll.store, poll.url.text(),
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

Result<bool> has_new_document(const Outcome& outcome, const FeedRecord& known, Time now,
                              Time wall_clock) {
  if (!outcome.response) return fail(outcome.response.error());
  const auto& response = *outcome.response;
  if (response.status == 304 && known.body_hash) return false;
  if (!response.successful() || is_bot_challenge(response)) {
    auto error = error_of(response);
    if (const auto wait = retry_after(response, wall_clock)) error.retry_at = now + *wait;
    return fail(std::move(error));
  }
  return known.body_hash != stable_hash(response.body);
}

void conclude(const Poll& poll, const FeedRecord& before, Change& change) {
  auto feed = before;
  feed.redirects.reset();
  poll.reading ? note_success(poll, feed, change) : note_failure(poll, feed);

  const auto announced = poll.reading && *poll.reading ? (*poll.reading)->announced : 0;
  if (feed.recent.size() >= polls_remembered) feed.recent.erase(feed.recent.begin());
  feed.recent.push_back({poll.now, poll.outcome.status(),
                         feed.last_error ? std::optional{feed.last_error->code} : std::nullopt,
                         static_cast<std::uint32_t>(announced)});
  if (feed.status != before.status || feed.moved_to != before.moved_to) {
    change.log({.at = poll.now,
                .type = Event::Type::feed,
                .feed_url = poll.url.text(),
                .url = fetch_url_of(feed, poll.url),
                .status = feed.status});
  }
  save_feed(change, poll.url, before, feed);
}

FeedRecord after_lack_of_memory(FeedRecord feed, Error error, Time now) {
  // The first time, other large feeds are the likely cause. After that, each try wastes a download.
  const bool again = feed.last_error && feed.last_error->code == error.code;
  schedule(feed, {now + (again ? promised::first_interval : 1min), Reason::no_memory});
  error.message.insert(0, "the feed could not be stored: ");
  feed.last_error = std::move(error);
  return feed;
}

}  // namespace serene
