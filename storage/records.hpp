#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/event.hpp"
#include "model/evidence.hpp"
#include "model/posting_history.hpp"
#include "model/purposes.hpp"
#include "model/redirect_chain.hpp"
#include "model/shard.hpp"
#include "model/subscription.hpp"
#include "util/error.hpp"
#include "util/http.hpp"

// What is stored. keys.hpp says where, and codec.hpp how.
namespace serene {

// The start of every record in an expiring table.
struct Expiring {
  Time expires_at;
  SERENE_FIELDS(expires_at)
};

// Why the next poll is when it is. Stored by number: append only.
enum class Reason : std::uint8_t {
  imported,
  refreshed,
  rhythm,
  cache_headers,
  feed_hint,
  skipped_hours,
  backoff,
  retry_after,
  disallowed,
  redirected,
  gone,
  no_memory,
  pushed,
  push_retry,
  proven_hub,
  no_key,
  asked_for,
};

struct PollNote {
  Time at;
  int status = 0;  // zero if no answer came
  std::optional<ErrorCode> error;
  std::uint32_t entries = 0;  // new or updated
  SERENE_RECORD(at, status, error, entries)
};

// A feed's side of its WebSub lease.
struct PushState {
  std::string token;  // of its HubLease; empty if it has none
  std::string hub;
  std::string topic;
  Time chosen_at;
  bool proven = false;           // a push has led to an entry, and none has been missed since
  std::uint32_t tries_left = 0;  // the polls that the latest push may still cause
  std::uint32_t misses = 0;      // such polls in a row that found nothing

  bool came_during_poll = false;  // so that poll's answer may be older than the push
  Time expires_at;                // of the lease, as of the latest poll
  SERENE_RECORD(token, hub, topic, chosen_at, proven, tries_left, misses, came_during_poll,
                expires_at)
};

// One subscription at a WebSub hub. It outlives its feed until the hub has been told.
struct HubLease {
  std::string feed_url;
  std::string hub;
  std::string topic;
  Time next_at;
  Time expires_at;
  std::uint32_t attempts = 0;  // requests since the hub last verified one
  bool ending = false;
  std::string error;      // why the latest of those failed
  bool accepted = false;  // the hub took the latest, and has yet to verify it
  SERENE_RECORD(feed_url, hub, topic, next_at, expires_at, attempts, ending, error, accepted)
};

// A new address that a feed's document gives. Polls ask the old one and then that, as after a 301.
struct AnnouncedMove {
  std::string url;
  // These two are of whichever address the feed's own are not.
  Validators validators;
  std::uint64_t body_hash = 0;
  bool under_way = false;  // the poll has gone on to `url`
  Time failed_at;
  SERENE_RECORD(url, validators, body_hash, under_way, failed_at)
};

// What a feed's record knows of its MirroredDocument.
struct DocumentNote {
  std::uint64_t digest = 0;
  std::int64_t bytes = 0;  // compressed
  std::size_t size = 0;
  Time changed_at;
  bool kept = true;  // false if the mirror had no room for it
  SERENE_RECORD(digest, bytes, size, changed_at, kept)
};

// It exists as long as its feed is mirrored.
struct MirrorUse {
  std::string token;  // as in the Subscription
  Time asked_at;      // by any reader, to within a day
  SERENE_RECORD(token, asked_at)
};

// What polling has learnt of a feed. It exists as long as the feed's Subscription does.
struct FeedRecord {
  std::string moved_to;  // where it is fetched, once that differs from its name (R11)
  std::string title;
  std::string site_url;
  std::string declared_icon;
  FeedStatus status = FeedStatus::active;
  Validators validators;
  std::optional<std::uint64_t> body_hash;  // of the last body that parsed
  std::uint32_t failures = 0;
  std::optional<Error> last_error;
  std::optional<Time> next_poll_at;
  Reason reason = Reason::imported;
  Duration rhythm = promised::first_interval;  // the latest wait, before jitter
  Duration freshness{};                        // from max-age or Expires
  PollHints hints;
  std::string moving_to;
  std::uint32_t moves_in_a_row = 0;
  std::optional<RedirectChain> redirects;  // of a poll that waits for a later hop's host
  std::vector<PollNote> recent;            // oldest first
  PostingHistory history;
  double weight = 1;  // of its next poll's Demand
  std::string self_url;
  std::vector<std::string> hubs;
  PushState push;
  std::vector<std::string> document_warnings;
  std::uint32_t replacements = 0;  // documents in a row that replaced every entry
  FeedDetails details;
  std::string leads_to;  // where permanent redirects took its latest poll
  std::string same_as;
  Position subscribed_after;       // the end of its shard's event log when it was subscribed
  bool half_stored = false;        // some parts of a document are stored, but not its last
  std::optional<Time> news_after;  // in its first document, entries dated since are not backfill
  // A copy that is away may have polled it, so undated entries are not either.
  bool rebuilt = false;
  std::uint32_t polls = 0;   // that succeeded
  bool holds_edits = false;  // that are stored, and announced once they have settled
  std::optional<AnnouncedMove> move;
  bool asks_subscribed_url = false;  // next, since `moved_to` fails
  std::uint32_t vain_refreshes = 0;  // of the application's, in a row
  std::optional<Time> failing_since;
  std::string pointed_to;  // its subscription's `fetch_url`, once `moved_to` has followed that
  std::optional<DocumentNote> document;
  bool entries_left_out = false;  // it was polled for the mirror alone, and not read since
  SERENE_RECORD(moved_to, title, site_url, declared_icon, status, validators, body_hash, failures,
                last_error, next_poll_at, reason, rhythm, freshness, hints, moving_to,
                moves_in_a_row, redirects, recent, history, weight, self_url, hubs, push,
                document_warnings, replacements, details, leads_to, same_as, subscribed_after,
                half_stored, news_after, rebuilt, polls, holds_edits, move, asks_subscribed_url,
                vain_refreshes, failing_since, pointed_to, document, entries_left_out)
};

// The backoff of a feed that was unsubscribed, kept in case it is subscribed again (R10).
struct OutstandingWait {
  Time expires_at;
  std::uint32_t failures = 0;
  std::optional<Error> last_error;
  Reason reason = Reason::backoff;
  SERENE_RECORD(expires_at, failures, last_error, reason)
};

// The feed that leads to an address, though it has another name.
struct AddressClaim {
  Time expires_at;
  std::string feed_url;
  SERENE_RECORD(expires_at, feed_url)
};

struct PreviewRecord {
  Time expires_at;
  Result<std::vector<Entry>> entries;
  bool cut_short = false;
  FeedHeading heading;
  SERENE_RECORD(expires_at, entries, cut_short, heading)
};

struct RequestNote {
  Time at;
  Purpose purpose = Purpose::poll;
  bool for_robots = false;
  std::string url;
  int status = 0;
  std::optional<ErrorCode> error;
  SERENE_RECORD(at, purpose, for_robots, url, status, error)
};

struct OriginDelay {
  std::string origin;
  Duration delay{};
  Time confirmed_at;
  SERENE_RECORD(origin, delay, confirmed_at)
};

struct HostRecord {
  Time expires_at;
  Time last_end;                    // of any response
  Time last_background_end;         // of a page or an icon
  std::vector<OriginDelay> delays;  // longest first
  Time paused_until;
  std::string pause_reason;
  std::uint32_t pauses_in_a_row = 0;
  std::vector<std::uint64_t> failing_feeds;  // hashes of their URLs
  Time background_held_until;
  std::string held_for_page;  // the one page that may retry meanwhile
  std::uint32_t background_passed_over = 0;
  std::uint64_t requests = 0;
  std::vector<RequestNote> recent;  // oldest first
  Duration slowed_to{};             // the pace that repeated 429s have taught
  Time slowed_until;
  std::vector<DayCount> today;  // of the latest request's day
  Time concealing_since;  // earlier requests were noted without regard to private feeds' links
  std::string address;    // of its server, as last used
  Time unreached_since;   // no connection has been made since then
  Time limit_resets_at;   // the host has said that it takes no request before then
  SERENE_RECORD(expires_at, last_end, last_background_end, delays, paused_until, pause_reason,
                pauses_in_a_row, failing_feeds, background_held_until, held_for_page,
                background_passed_over, requests, recent, slowed_to, slowed_until, today,
                concealing_since, address, unreached_since, limit_resets_at)
};

// The days before that, apart from the record that every request rewrites.
struct HostDays {
  Time expires_at;
  std::vector<DayCount> days;
  SERENE_RECORD(expires_at, days)
};

struct CaptureRecord {
  Time expires_at;                          // a week after the capture ends
  std::vector<CapturedResponse> responses;  // oldest first
  SERENE_RECORD(expires_at, responses)
};

// An entry's need of the image of its page. It lives in the feed's shard.
struct ImageLookup {
  std::string page_url;
  std::string feed_url;
  std::string entry_key;
  Time give_up_at;
  SERENE_RECORD(page_url, feed_url, entry_key, give_up_at)
};

struct PageRecord {
  Time expires_at;
  PageStatus status = PageStatus::pending;
  std::string image_url;
  std::uint32_t attempts = 0;
  Time next_attempt_at;
  std::optional<Duration> throttled_rest;  // set by a 429 or 503 in this round (P8)
  std::optional<RedirectChain> redirects;
  std::string parser_failure;
  SERENE_RECORD(expires_at, status, image_url, attempts, next_attempt_at, throttled_rest, redirects,
                parser_failure)
};

// What is known of one icon URL, whichever feeds use it.
struct IconRecord {
  Time expires_at;
  Time checked_at;
  Time next_check_at;
  bool usable = false;
  std::string media_type;  // these three are of the last good answer
  Validators validators;
  std::string bytes;
  std::optional<RedirectChain> redirects;
  SERENE_RECORD(expires_at, checked_at, next_check_at, usable, media_type, validators, bytes,
                redirects)
};

// One feed's search among the icon URLs of P5.
struct IconSearch {
  std::vector<std::string> candidates;
  bool first = false;  // the first icon of a first add, which skips robots.txt
  Time next_at;
  std::optional<Time> searched_at;
  std::string icon_url;
  std::string media_type;
  std::uint64_t digest = 0;
  SERENE_RECORD(candidates, first, next_at, searched_at, icon_url, media_type, digest)
};

}  // namespace serene
