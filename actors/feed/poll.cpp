#include "actors/feed/poll.hpp"

#include "actors/feed/documents.hpp"
#include "actors/feed/feed_view.hpp"
#include "actors/feed/held_edits.hpp"
#include "actors/feed/moves.hpp"
#include "actors/feed/pushes.hpp"
#include "actors/feed/replan.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/images/icon_rules.hpp"
#include "formats/feed/websub_links.hpp"
#include "formats/http/headers.hpp"
#include "formats/http/validators.hpp"
#include "model/private_name.hpp"
#include "polling/schedule.hpp"

namespace serene {
namespace {

// A feed that was stored without a history starts from the dates of its seen entries.
PostingHistory history_of(const Seen& seen, Time now) {
  Findings findings;
  for (const auto& entry : seen.entries)
    findings.dates.emplace_back(Time{1s * entry.fingerprint.date});
  return learn({}, findings, now);
}

void note_new_entries(const Poll& poll, FeedRecord& feed) {
  const auto& document = *poll.reading;
  if (feed.body_hash && feed.history.empty()) {
    feed.history = history_of(load_seen(poll.store, poll.url), poll.now);
  }
  // The entries that an import knew are no news, but their dates tell as much.
  if (document && !feed.body_hash && document->new_dates.size() < document->summary.items) {
    feed.history = history_of(decode<Seen>(document->summary.seen), poll.now);
    return;
  }
  if (!document || (feed.body_hash && document->new_dates.empty())) return;
  Findings findings{document->new_dates, document->summary.items};
  if (feed.body_hash) findings.previous_poll = feed.history.learned_at;
  if (const auto previous = last_success_of(feed)) findings.previous_poll = *previous;
  feed.history = learn(std::move(feed.history), findings, poll.now);
}

// Those in the Link header come before the document's, as WebSub asks.
void note_hubs(const Poll& poll, FeedRecord& feed) {
  if (const auto& document = *poll.reading) {
    feed.self_url = document->summary.websub.self_url;
    feed.hubs = document->summary.websub.hubs;
  }
  const auto& headers = poll.outcome.response->headers;
  if (header_value(headers, "Link").empty()) return;
  auto links = websub_links_in(headers, url_of(poll.outcome.redirects.url));
  if (!links.self_url.empty()) feed.self_url = std::move(links.self_url);
  if (!links.hubs.empty()) feed.hubs = std::move(links.hubs);
}

void note_for_mirror(const Poll& poll, const Subscription& subscription, FeedRecord& feed,
                     Change& change) {
  const auto* const document = poll.reading && *poll.reading ? &**poll.reading : nullptr;
  if (document != nullptr && feed.entries_left_out && !document->entries_left_out) {
    // For the application this is the feed's first document.
    feed.body_hash.reset();
    feed.history = {};
  }
  if (document != nullptr) feed.entries_left_out = document->entries_left_out;
  feed.entries_left_out |= subscription.mirror_only && !feed.body_hash;
  if (subscription.is_mirrored() && document != nullptr && document->summary.document) {
    keep_document(change, poll.store, poll.settings.mirror, poll.url, feed,
                  *document->summary.document, poll.now);
  } else if (!subscription.is_mirrored() || document != nullptr) {
    drop_document(change, poll.url, feed);
  }
}

void note_success(const Poll& poll, const Planning& planning, FeedRecord& feed, Change& change) {
  const auto& response = *poll.outcome.response;
  const auto& document = *poll.reading;
  note_new_entries(poll, feed);
  if (document) {
    const auto& summary = document->summary;
    const bool replaced = summary.items > 1 && !summary.delisted.empty() &&
                          document->new_dates.size() == summary.items;
    feed.replacements = replaced ? feed.replacements + 1 : 0;
  }
  // Where a private feed leads, and what it calls itself, may hold its secret.
  const bool is_private = is_private_name(poll.url);
  if (!is_private) note_hubs(poll, feed);
  judge_hub(feed.push, document ? document->new_dates.size() : 0,
            document ? document->announced : 0);
  follow_hub(feed, poll.url, poll.store, poll.settings, change, poll.now);
  if (document) {
    feed.title = document->summary.title;
    feed.site_url = document->summary.site_url;
    feed.declared_icon = document->summary.icon_url;
    feed.hints = document->summary.hints;
    feed.details = document->summary.details;
    feed.document_warnings = document->summary.warnings;
    feed.body_hash = document->body_hash;
    feed.half_stored = document->is_contradicted;
    feed.holds_edits = document->summary.settled.more_are_held;
  }
  ++feed.polls;
  if (!document) announce_settled_edits(change, poll.store, poll.url, feed, poll.now);
  if (!feed.body_hash && !feed.news_after) feed.news_after = poll.now;
  // An imported feed may be unchanged for months before it has a document here.
  if (!feed.entries_left_out && (document || !feed.body_hash)) {
    search_for_icon(change, poll.store, poll.url.text(),
                    icon_candidates(feed, url_of(fetch_url_of(feed, poll.url))), poll.first_add,
                    poll.now);
  }
  feed.validators = validators_after(response, poll.outcome.redirects.url,
                                     std::move(feed.validators), poll.wall_clock);
  // The document is as it was before, but what is stored is not.
  if (feed.half_stored) feed.validators = {};
  feed.freshness =
      freshness(response, poll.wall_clock).value_or(response.status == 304 ? feed.freshness : 0ms);
  feed.status = FeedStatus::active;
  feed.failures = 0;
  feed.failing_since.reset();
  feed.last_error.reset();
  schedule_after_success(feed, planning);
  if (!is_private) note_moves(poll, feed);
}

void note_failure(const Poll& poll, const Planning& planning, FeedRecord& feed) {
  const auto& outcome = poll.outcome;
  schedule_after_success(feed, planning);
  if (excuse_failure(poll, feed)) return;
  feed.push.tries_left = 0;
  feed.push.proven = feed.push.came_during_poll = false;
  const auto error_before = std::exchange(feed.last_error, poll.reading.error());
  if (!feed.failing_since) feed.failing_since = poll.now;
  feed.moving_to.clear();
  if (outcome.failed_with(ErrorCode::robots_disallowed)) {
    feed.status = FeedStatus::disallowed;
    feed.asks_subscribed_url = false;
    schedule_after_success(feed, planning);
    feed.reason = Reason::disallowed;
    return;
  }
  ++feed.failures;
  const bool may_be_elsewhere = look_back(poll, error_before, feed);
  if (outcome.status() == 410 && !may_be_elsewhere) {
    feed.status = FeedStatus::gone;
    feed.next_poll_at.reset();
    feed.reason = Reason::gone;
    return;
  }
  feed.status = FeedStatus::backoff;
  const auto asked_wait =
      outcome.response ? retry_after(*outcome.response, poll.wall_clock) : std::nullopt;
  schedule_after_failure(feed, planning, asked_wait);
}

}  // namespace

Result<bool> has_new_document(const Outcome& outcome, const FeedRecord& known, Time now,
                              Time wall_clock) {
  if (!outcome.response) return fail(outcome.response.error());
  const auto& response = *outcome.response;
  // An import may give validators without a document.
  const bool was_conditional =
      !known.validators.etag.empty() || !known.validators.last_modified.empty();
  if (response.status == 304 && (known.body_hash || was_conditional)) return false;
  if (!response.successful() || is_bot_challenge(response)) {
    auto error = error_of(response);
    error.http_status = response.status;
    if (const auto wait = retry_after(response, wall_clock)) error.retry_at = now + *wait;
    return fail(std::move(error));
  }
  return known.half_stored || known.body_hash != stable_hash(response.body);
}

void conclude(const Poll& poll, const FeedRecord& before, Change& change) {
  auto feed = before;
  feed.redirects.reset();
  const auto subscription = load_subscription(poll.store, poll.url).value_or(Subscription{});
  const Planning planning{poll.url, subscription, poll.settings.fetch, poll.now};
  note_for_mirror(poll, subscription, feed, change);
  poll.reading ? note_success(poll, planning, feed, change) : note_failure(poll, planning, feed);

  const auto announced = poll.reading && *poll.reading ? (*poll.reading)->announced : 0;
  feed.vain_refreshes =
      before.reason == Reason::asked_for && announced == 0 ? feed.vain_refreshes + 1 : 0;
  if (feed.recent.size() >= polls_remembered) feed.recent.erase(feed.recent.begin());
  feed.recent.push_back({poll.now, poll.outcome.status(),
                         feed.last_error ? std::optional{feed.last_error->code} : std::nullopt,
                         static_cast<std::uint32_t>(announced)});
  follow_up_push(feed, planning.intervals, poll.now);
  follow_fetch_url(feed, poll.url, subscription, poll.now);
  // Whoever makes a first add learns its title and the rest from the answer.
  const FeedRecord nothing;
  const auto& told = before.entries_left_out ? nothing : before;
  if (!subscription.mirror_only &&
      (!poll.first_add || !told.recent.empty() || feed.status != told.status)) {
    announce_changes(change, {poll.store, poll.settings, poll.node_name, poll.now}, poll.url, told,
                     feed);
  }
  save_feed(change, poll.url, before, feed);
}

std::optional<OutstandingWait> wait_after(const Outcome& outcome, FeedRecord feed,
                                          const Planning& planning, Time wall_clock) {
  const auto found = has_new_document(outcome, feed, planning.now, wall_clock);
  if (found || outcome.deferral || is_our_fault(found.error().code) ||
      outcome.failed_with(ErrorCode::robots_disallowed) || outcome.status() == 410)
    return std::nullopt;
  feed.last_error = found.error();
  ++feed.failures;
  schedule_after_failure(
      feed, planning, outcome.response ? retry_after(*outcome.response, wall_clock) : std::nullopt);
  return OutstandingWait{feed.next_poll_at.value(), feed.failures, feed.last_error, feed.reason};
}

FeedRecord after_lack_of_memory(FeedRecord feed, Error error, Time now) {
  // The first time, other large feeds are the likely cause. After that, each try wastes a download.
  const bool again = feed.last_error && feed.last_error->code == error.code;
  feed.next_poll_at = now + (again ? promised::first_interval : 1min);
  feed.reason = Reason::no_memory;
  if (!feed.failing_since) feed.failing_since = now;
  error.message.insert(0, "the feed could not be stored: ");
  feed.last_error = std::move(error);
  return feed;
}

FeedRecord after_lack_of_key(FeedRecord feed, Error error, Time now) {
  feed.next_poll_at = now + promised::first_backoff;
  feed.reason = Reason::no_key;
  feed.last_error = std::move(error);
  return feed;
}

}  // namespace serene
