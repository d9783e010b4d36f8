#include <spdlog/spdlog.h>

#include "actors/feed/capture.hpp"
#include "actors/feed/catalogue.hpp"
#include "actors/feed/documents.hpp"
#include "actors/feed/poll_recorder.hpp"
#include "actors/feed/previews.hpp"
#include "actors/feed/private_fetch.hpp"
#include "actors/feed/pushes.hpp"
#include "actors/feed/replan.hpp"
#include "actors/feed/same_feed.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/runtime/parsing.hpp"
#include "actors/runtime/single_flight.hpp"
#include "actors/runtime/spawn.hpp"
#include "formats/http/headers.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using Hops = std::vector<CapturedHop>;

// One feed URL, subscribed or not. All that it knows is in the store, and it reads its record
// afresh after every wait, since another request may have changed it meanwhile.
class Feed : public TypedActor<Feed, FeedActor> {
 public:
  Feed(caf::actor_config& config, const std::shared_ptr<Context>& context, const std::string& url)
      : TypedActor{config, context, Kind::feed, url}, url_{url_of(url)} {}

  Task<Result<JobResult>> on(RunJob run) {
    while (first_add_.under_way()) std::ignore = co_await first_add_.join();
    if (!is_scheduled(run.job)) co_return cancel(run.job);
    // Only a restarted scheduler runs a job twice.
    if (is_polling()) co_return JobResult{now()};
    co_return co_await poll();
  }

  Task<Result<Nothing>> on(Subscribe subscribe) {
    if (!first_add_.under_way() && is_added(node().store, url_)) co_return Nothing{};
    co_return co_await first_add_.run([&] { return first_add(subscribe.subscription); });
  }

  Result<Nothing> on(const ReviewSettings& review) {
    // A poll that is under way has this done as it ends.
    if (const auto poll = poll_.lock()) {
      poll->has_old_settings = true;
      poll->has_old_secret |= review.has_new_secret;
      return Nothing{};
    }
    return apply_settings(node().store, url_, node().settings().fetch, review.has_new_secret, now())
        .map([](bool) { return Nothing{}; });
  }

  Result<bool> on(const Pushed& pushed) {
    const auto before = load();
    if (!before || before->push.token != pushed.token ||
        !hub_lease_expiry(*before, node().store, now()))
      return false;
    ++node().counters.hub_pushes;
    auto feed = *before;
    note_push(feed, intervals(), is_polling(), now());
    return try_to_save(*before, feed).map([](Nothing) { return true; });
  }

  Result<Nothing> on(const ForgetFeed& /*forget*/) {
    if (const auto poll = std::exchange(poll_, {}).lock()) {
      *poll->withdrawn = true;
      poll->forgotten =
          std::make_unique<Forgotten>(Forgotten{load().value_or(FeedRecord{}), subscription()});
    }
    recorder_.discard_all();
    return forget_feed(node().store, url_).map([](bool) { return Nothing{}; });
  }

  Result<Nothing> on(const Refresh& refresh) {
    const auto before = load();
    if (!before) return not_subscribed(url_);
    if (is_polling()) return Nothing{};
    auto feed = *before;
    note_refresh(feed, intervals(), refresh.coalesced, now());
    return try_to_save(*before, feed);
  }

  Task<Result<Previewed>> on(Preview /*preview*/) {
    co_await recorder_.idle();
    auto stored = stored_preview(node().store, url_, now());
    // A first add that is under way will have the entries in a moment.
    if (!stored && first_add_.under_way() && !preview_.under_way()) {
      if (const auto added = co_await first_add_.join(); !added) co_return fail(added.error());
      stored = stored_preview(node().store, url_, now());
    }
    if (stored) co_return std::move(*stored);
    co_return co_await preview_.run([this] { return fetch_preview(); });
  }

  Task<Result<Checked>> on(Check /*check*/) {
    auto outcome = co_await fetch_for(Purpose::check);
    if (const auto error = error_in(outcome)) co_return fail(*error);
    Parsing<FeedPart> parsing{
        *this, {.url = outcome.redirects.url, .with_entries = false}, *outcome.response};
    const auto part = co_await parsing.next_part();
    if (!part) co_return fail(part.error());
    co_return assess_for_catalogue(part->summary.value(), outcome, now());
  }

 private:
  // What was stored of the feed as it was unsubscribed.
  struct Forgotten {
    FeedRecord feed;
    Subscription subscription;
  };

  // Lives from a poll's request until its answer is recorded.
  struct Poll {
    explicit Poll(Actor& feed) : ended{feed} {}
    ~Poll() { ended.set({}); }

    Promise<Nothing> ended;
    std::string host;  // that its request was queued at
    std::shared_ptr<std::atomic<bool>> withdrawn = std::make_shared<std::atomic<bool>>(false);
    std::unique_ptr<Forgotten> forgotten;  // set if the feed is unsubscribed meanwhile
    bool has_old_settings = false;
    bool has_old_secret = false;
  };

  Task<JobResult> poll() {
    const auto secret = secret_for_poll();
    if (!secret) co_return go_without_key(secret.error());
    auto poll = std::make_shared<Poll>(*this);
    poll_ = poll;
    std::erase_if(polls_, [](const auto& each) { return each.expired(); });
    polls_.push_back(poll);
    const auto hops = is_captured(node().store, url_, now()) ? std::make_shared<Hops>() : nullptr;

    auto outcome = co_await request(*poll, *secret, hops);
    if (poll->forgotten) {
      const Planning planning{url_, poll->forgotten->subscription, node().settings().fetch, now()};
      const auto wall_clock = node().environment.clock.wall();
      if (const auto wait = wait_after(outcome, poll->forgotten->feed, planning, wall_clock))
        postpone(*wait);
      co_return {};
    }
    const auto redirects = outcome.redirects;
    if (outcome.deferral && first_add_.under_way()) co_return {};
    if (outcome.deferral) co_return end_poll(poll, defer_poll(*outcome.deferral, redirects));
    if (hops) keep_response(node().store, url_, outcome, std::move(*hops), now());

    const auto recorded = co_await recorder_.record_poll(std::move(outcome));
    if (poll_.lock() != poll) co_return {};
    if (!recorded) co_return end_poll(poll, defer_poll(deferral_for(recorded.error(), now()), {}));
    end_poll(poll, {});
    co_await review_same_as(*this, url_, redirects);
    co_return {};
  }

  Task<Result<Nothing>> first_add(const Subscription& wanted) {
    // Polls give way. One whose request has left already may fail, and then holds this back too.
    withdraw_polls();
    while (auto ended = end_of_a_poll()) co_await *ended;
    if (const auto known = answer_without_fetch(node().store, url_, now())) co_return *known;
    const auto secret =
        secret_of(node().settings(), load_subscription(node().store, url_).value_or(wanted));
    if (!secret) co_return fail(secret.error());

    auto outcome = co_await fetch_for(Purpose::first_add, *secret);
    if (outcome.deferral) co_return fail(outcome.deferral->reason);

    // An imported feed is left to its polls, which can tell a dead host from a dead link.
    if (outcome.met_silence())
      co_return fail(outcome.response.error().code, outcome.response.error().message);
    const auto redirects = outcome.redirects;
    const bool was_imported = is_subscribed(node().store, url_);
    const auto recorded = co_await recorder_.record_first_add(
        std::move(outcome), was_imported ? std::nullopt : std::optional{wanted});
    if (!recorded) co_return recorded;
    // The mirror may have joined while the document was being read.
    if (subscription().is_mirrored()) std::ignore = on(ReviewSettings{url_});
    if (const auto feed = load(); was_imported && feed && feed->last_error)
      co_return fail(*feed->last_error);
    co_await review_same_as(*this, url_, redirects);
    co_return Nothing{};
  }

  Task<Result<Previewed>> fetch_preview() {
    auto outcome = co_await fetch_for(Purpose::preview);
    // robots.txt may change, and asking it again costs no request.
    const bool may_ask_again =
        outcome.deferral ||
        (outcome.failed_with(ErrorCode::robots_disallowed) && !outcome.redirected());
    Result<Previewed> preview;
    if (const auto error = error_in(outcome)) {
      preview = fail(*error);
    } else {
      preview = co_await parse_preview(*this, std::move(outcome));
    }
    if (!may_ask_again && (preview || !is_our_fault(preview.error().code)))
      write(keep_preview(url_, preview, now()));
    co_return preview;
  }

  std::optional<FeedRecord> load() const { return load_feed(node().store, url_); }
  Subscription subscription() const {
    return load_subscription(node().store, url_).value_or(Subscription{});
  }
  Intervals intervals() const { return intervals_for(subscription(), node().settings().fetch); }
  void write(Change change) const { value_or_throw(node().store.write(std::move(change))); }

  // A failure that ended the actor would also cost it the answer to any request that is under way.
  Result<Nothing> try_to_save(const FeedRecord& before, const FeedRecord& feed) const {
    if (encode(before) == encode(feed)) return Nothing{};
    Change change{home_of(url_)};
    save_feed(change, url_, before, feed);
    return node().store.write(std::move(change)).map([](bool) { return Nothing{}; });
  }

  void save(const FeedRecord& before, const FeedRecord& feed) const {
    value_or_throw(try_to_save(before, feed));
  }

  bool is_scheduled(const ScheduledJob& job) const {
    const auto feed = load();
    const auto expected = feed ? job_for(*feed, url_) : std::nullopt;
    return expected && key_of(*expected) == key_of(job);
  }

  JobResult cancel(const ScheduledJob& job) const {
    Change change{job.shard};
    change.cancel(job);
    write(std::move(change));
    return {};
  }

  bool is_polling() const { return !poll_.expired(); }

  JobResult end_poll(std::shared_ptr<Poll>& poll, JobResult result) {
    const ReviewSettings review{url_, poll->has_old_secret};
    const bool was_missed = poll->has_old_settings;
    poll.reset();
    if (was_missed) std::ignore = on(review);
    return result;
  }

  void withdraw_polls() {
    for (const auto& each : polls_) {
      const auto poll = each.lock();
      if (!poll) continue;
      *poll->withdrawn = true;
      // The host would otherwise notice only when the request's turn comes.
      ask(ReviewControls{poll->host});
    }
  }

  // For the first add alone, since a poll's end wakes only one who waits.
  std::optional<Future<Nothing>> end_of_a_poll() const {
    for (const auto& each : polls_) {
      if (const auto poll = each.lock()) return poll->ended.future();
    }
    return std::nullopt;
  }

  Result<std::optional<FeedSecret>> secret_for_poll() const {
    if (!is_private_name(url_)) return std::nullopt;
    return secret_of(node().settings(), load_subscription(node().store, url_).value());
  }

  JobResult go_without_key(const Error& error) const {
    spdlog::error("feed_not_polled feed={} error={}", in_quotes(subject()),
                  in_quotes(error.message));
    const auto feed = load().value();
    save(feed, after_lack_of_key(feed, error, now()));
    return {};
  }

  Task<Outcome> request(Poll& poll, const std::optional<FeedSecret>& secret,
                        const std::shared_ptr<Hops>& hops) {
    auto feed = load().value();
    if (must_be_had_whole(node().store, node().settings().mirror, feed, subscription()))
      feed.validators = {};
    const auto& start = poll_url_of(feed, url_);
    const auto first_hop = url_of(feed.redirects ? feed.redirects->url : start);
    poll.host = host_of(node().settings(), first_hop.host());
    return fetch_feed(*this,
                      {.url = start == url_.text() ? url_ : url_of(start),
                       .purpose = Purpose::poll,
                       .subject = url_,
                       .withdrawn = poll.withdrawn,
                       .validators = feed.validators,
                       .hops = hops},
                      secret, feed.redirects);
  }

  JobResult defer_poll(const Deferral& deferral, const RedirectChain& redirects) const {
    const auto before = load();
    if (!before) return {};
    if (deferral.reason.code == ErrorCode::out_of_memory) {
      spdlog::error("feed_not_stored feed={} error={}", in_quotes(subject()),
                    in_quotes(deferral.reason.message));
      save_unless_sooner(*before, after_lack_of_memory(*before, deferral.reason, now()));
      return {};
    }
    const bool is_private = is_private_name(url_);
    const auto& began_at = before->redirects ? before->redirects->url : poll_url_of(*before, url_);
    const bool went_on = is_private ? !redirects.visited.empty()
                                    : !redirects.url.empty() && redirects.url != began_at;
    if (!went_on && deferral.whole_host) return {deferral.until};

    auto feed = *before;
    feed.reason = Reason::redirected;
    if (!went_on) {
      // Only this origin's robots.txt has to wait, so the host's other polls go on.
      feed.next_poll_at = time_to_come_back(deferral, now());
    } else if (is_private) {
      // Its chain of redirects may not be stored, so it starts again once the later host is ready.
      feed.next_poll_at =
          std::max(time_to_come_back(deferral, now()), now() + promised::first_backoff);
    } else {
      // The poll stays due, and moves to the queue of the host that it was redirected to.
      feed.redirects = redirects;
    }
    save_unless_sooner(*before, feed);
    return {};
  }

  // A wait that was stored while a poll was under way is not cut short.
  void save_unless_sooner(const FeedRecord& before, const FeedRecord& feed) const {
    if (feed.next_poll_at >= before.next_poll_at) save(before, feed);
  }

  // An unconditional fetch for a caller who is waiting, and who gets a deferral as an error.
  Task<Outcome> fetch_for(Purpose purpose, std::optional<FeedSecret> secret = {}) {
    const auto start = url_of(given_url_of(load().value_or(FeedRecord{}), url_));
    auto outcome =
        co_await fetch_feed(*this, {.url = start, .purpose = purpose, .subject = url_}, secret);
    heed_retry_after(outcome);
    // A command that finds a node out of reach is repeated, and would ask afresh.
    if (outcome.redirected() && outcome.failed_with(ErrorCode::out_of_reach)) {
      outcome.response.error().code = ErrorCode::unavailable;
      if (outcome.deferral) outcome.deferral->reason.code = ErrorCode::unavailable;
    }
    co_return outcome;
  }

  // Why an unconditional fetch gave no document, if it gave none.
  std::optional<Error> error_in(const Outcome& outcome) const {
    const auto found = has_new_document(outcome, {}, now(), node().environment.clock.wall());
    return found ? std::nullopt : std::optional{found.error()};
  }

  // P10 for a 429 that no poll records. The host's pause covers only its first hour.
  void heed_retry_after(const Outcome& outcome) {
    if (outcome.status() != 429) return;
    const auto error = error_in(outcome).value();
    // The clock's milliseconds are rounded down, hence one more.
    if (error.retry_at) postpone({*error.retry_at + 1ms, 0, error, Reason::retry_after});
  }

  // A poll that is already queued at its host must wait too.
  void postpone(const OutstandingWait& wait) {
    if (value_or_throw(postpone_feed(node().store, url_, wait)) && is_polling()) withdraw_polls();
  }

  Url url_;
  PollRecorder recorder_{*this, url_};
  std::weak_ptr<Poll> poll_;  // the one under way, unless the feed has been unsubscribed since
  std::vector<std::weak_ptr<Poll>> polls_;  // those of a feed that has been unsubscribed too
  SingleFlight<Result<Nothing>> first_add_{*this};
  SingleFlight<Result<Previewed>> preview_{*this};
};

}  // namespace

FeedActor spawn_feed(const Spawner& spawner, const std::string& url) {
  return spawner.spawn<Feed>(url);
}

}  // namespace serene
