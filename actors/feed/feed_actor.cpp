#include <spdlog/spdlog.h>

#include "actors/feed/capture.hpp"
#include "actors/feed/catalogue.hpp"
#include "actors/feed/poll_recorder.hpp"
#include "actors/feed/previews.hpp"
#include "actors/feed/private_fetch.hpp"
#include "actors/feed/pushes.hpp"
#include "actors/feed/replan.hpp"
#include "actors/feed/same_feed.hpp"
#include "actors/feed/spawn.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/runtime/parsing.hpp"
#include "base/text.hpp"
#include "formats/http_headers.hpp"

namespace serene {
namespace {

// One feed URL, subscribed or not. All that it knows is in the store, and it reads its record
// afresh after every wait, since another request may have changed it meanwhile.
class Feed : public TypedActor<Feed, FeedActor> {
 public:
  Feed(caf::actor_config& config, const std::shared_ptr<Context>& context, const std::string& url)
      : TypedActor{config, context, Kind::feed, url}, url_{url_of(url)} {}

  void on(const Wake& wake, const Respond<Woken>& respond) {
    recorder_.when_idle([this, job = wake.job, respond] { poll(job, respond); });
  }

  void on(const Subscribe& subscribe, Respond<Nothing> respond) {
    const auto feed = load();
    if (subscribers_.empty() && feed && feed->body_hash) return respond(Nothing{});
    subscribers_.push_back(std::move(respond));
    if (subscribers_.size() > 1) return;
    if (!poll_withdrawn_) return first_add(subscribe.subscription);
    // An imported feed's poll gives way to the first add, unless its request has left already.
    after_poll_ = [this, subscription = subscribe.subscription] { first_add(subscription); };
    *poll_withdrawn_ = true;
    ask(ReviewControls{host_of(node().settings(), url_.host())},
        [](const auto& /*else it gives way in its turn*/) {});
  }

  void on(const ReviewSettings& /*review*/, const Respond<Nothing>& respond) {
    // A poll that is under way reads the settings as it ends.
    if (!poll_withdrawn_)
      value_or_throw(apply_settings(node().store, url_, node().settings().fetch, now()));
    respond(Nothing{});
  }

  void on(const Pushed& pushed, const Respond<bool>& respond) {
    const auto before = load();
    if (!before || before->push.token != pushed.token ||
        !lease_expiry(*before, node().store, now()))
      return respond(false);
    const auto subscription = load_subscription(node().store, url_).value_or(Subscription{});
    auto feed = *before;
    note_push(feed, intervals_for(subscription, node().settings().fetch),
              poll_withdrawn_ != nullptr, now());
    save(*before, feed);
    respond(true);
  }

  void on(const ForgetFeed& /*forget*/, const Respond<Nothing>& respond) {
    withdraw_poll();
    recorder_.discard_all();
    respond(forget_feed(node().store, url_).map([](bool) { return Nothing{}; }));
  }

  void on(const Refresh& /*refresh*/, const Respond<Nothing>& respond) {
    const auto before = load();
    if (!before) return respond(not_subscribed(url_));
    const bool due = before->next_poll_at && *before->next_poll_at <= now();
    if (!poll_withdrawn_ && (due || before->status != FeedStatus::backoff)) {
      auto feed = *before;
      if (!due) feed.next_poll_at = now();
      feed.reason = Reason::refreshed;
      save(*before, feed);
    }
    respond(Nothing{});
  }

  void on(const Preview& /*preview*/, const Respond<Previewed>& respond) {
    recorder_.when_idle([this, respond] {
      if (auto stored = stored_preview(node().store, url_, now()))
        return respond(std::move(*stored));
      previewers_.push_back(respond);
      // A first add that is under way will have the entries in a moment.
      if (subscribers_.empty()) fetch_preview();
    });
  }

  void on(const Check& /*check*/, const Respond<Checked>& respond) {
    fetch_for(Purpose::check, [this, respond](Outcome outcome) {
      if (const auto error = refusal_in(outcome)) return respond(fail(*error));
      const auto fetched = std::make_shared<Outcome>(std::move(outcome));
      parse<FeedPart>(*this, {.url = fetched->redirects.url, .with_entries = false},
                      *fetched->response,
                      [=, this](const Result<FeedPart>& part, const auto& /*read_on*/) {
                        if (!part) return respond(fail(part.error()));
                        respond(assess_for_catalogue(part->summary.value(), *fetched, now()));
                      });
    });
  }

 private:
  std::optional<FeedRecord> load() const { return load_feed(node().store, url_); }
  void write(Change change) const { value_or_throw(node().store.write(std::move(change))); }

  void save(const FeedRecord& before, const FeedRecord& feed) const {
    if (encode(before) == encode(feed)) return;
    Change change{shard_of(url_.host())};
    save_feed(change, url_, before, feed);
    write(std::move(change));
  }

  void withdraw_poll() {
    if (const auto withdrawn = std::exchange(poll_withdrawn_, {})) *withdrawn = true;
  }

  void poll(const ScheduledJob& job, const Respond<Woken>& respond) {
    if (!subscribers_.empty()) return after_first_add_.push_back({{job}, respond});
    const auto feed = load();
    const auto expected = feed ? job_for(*feed, url_) : std::nullopt;
    if (!feed || !expected || key_of(*expected) != key_of(job)) {
      Change change{job.shard};
      change.cancel(job);
      write(std::move(change));
      return respond(Woken{});
    }
    // Only a restarted scheduler wakes a feed twice.
    if (poll_withdrawn_) return respond(Woken{now()});
    const auto secret =
        is_private_name(url_)
            ? secret_of(node().settings(), load_subscription(node().store, url_).value())
            : std::nullopt;
    if (!secret) {
      spdlog::error("feed_not_polled feed={} error={}", in_quotes(subject()),
                    in_quotes(secret.error().message));
      save(*feed, after_lack_of_key(*feed, secret.error(), now()));
      return respond(Woken{});
    }
    poll_withdrawn_ = std::make_shared<std::atomic<bool>>(false);
    const Fetch fetch{.url = feed->moved_to.empty() ? url_ : url_of(feed->moved_to),
                      .purpose = Purpose::poll,
                      .subject = url_,
                      .withdrawn = poll_withdrawn_,
                      .validators = feed->validators,
                      .hops = is_captured(node().store, url_, now())
                                  ? std::make_shared<std::vector<CapturedHop>>()
                                  : nullptr};
    fetch_feed(*this, fetch, *secret, feed->redirects,
               [this, respond, withdrawn = poll_withdrawn_, hops = fetch.hops](Outcome outcome) {
                 if (hops && !outcome.deferral && poll_withdrawn_ == withdrawn)
                   keep_response(node().store, url_, outcome, std::move(*hops), now());
                 const auto end = [=, this, deferred = outcome.deferral.has_value(),
                                   redirects = outcome.redirects](const Woken& woken) {
                   const bool wanted = poll_withdrawn_ == withdrawn;
                   if (wanted) poll_withdrawn_.reset();
                   wanted && !deferred
                       ? review_same_as(*this, url_, redirects, std::bind_front(respond, woken))
                       : respond(woken);
                   if (const auto next = std::exchange(after_poll_, {})) next();
                 };
                 if (poll_withdrawn_ == withdrawn) return finish_poll(std::move(outcome), end);
                 heed_retry_after(outcome);
                 end({});
               });
  }

  void finish_poll(Outcome outcome, const std::function<void(Woken)>& end) {
    if (outcome.deferral)
      return end(after_poll_ ? Woken{} : defer_poll(*outcome.deferral, outcome.redirects));
    recorder_.record_poll(std::move(outcome), [this, end](const Result<Nothing>& recorded) {
      end(recorded ? Woken{} : defer_poll(deferral_for(recorded.error(), now()), {}));
    });
  }

  Woken defer_poll(const Deferral& deferral, const RedirectChain& redirects) const {
    const auto before = load();
    if (!before) return {};
    if (deferral.reason.code == ErrorCode::out_of_memory) {
      spdlog::error("feed_not_stored feed={} error={}", in_quotes(subject()),
                    in_quotes(deferral.reason.message));
      save(*before, after_lack_of_memory(*before, deferral.reason, now()));
      return {};
    }
    const bool is_private = is_private_name(url_);
    const auto& began_at = before->redirects ? before->redirects->url : fetch_url_of(*before, url_);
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
    save(*before, feed);
    return {};
  }

  // An unconditional fetch for a caller who is waiting, and who gets a deferral as an error.
  void fetch_for(Purpose purpose, const std::function<void(Outcome)>& then,
                 const std::optional<FeedSecret>& secret = {}) {
    fetch_feed(*this, {.url = url_, .purpose = purpose, .subject = url_}, secret, {},
               [this, then](Outcome outcome) {
                 heed_retry_after(outcome);
                 // A command that finds a node out of reach is repeated, and would ask afresh.
                 if (outcome.redirected() && outcome.failed_with(ErrorCode::out_of_reach)) {
                   outcome.response.error().code = ErrorCode::unavailable;
                   if (outcome.deferral) outcome.deferral->reason.code = ErrorCode::unavailable;
                 }
                 then(std::move(outcome));
               });
  }

  // Why an unconditional fetch gave no document, if it gave none.
  std::optional<Error> refusal_in(const Outcome& outcome) const {
    const auto found = has_new_document(outcome, {}, now(), node().environment.clock.wall());
    return found ? std::nullopt : std::optional{found.error()};
  }

  // P10 for a 429 that no poll records. The host's pause covers only its first hour.
  void heed_retry_after(const Outcome& outcome) const {
    if (outcome.status() != 429) return;
    const auto refusal = refusal_in(outcome).value();
    if (refusal.retry_at) value_or_throw(postpone_feed(node().store, url_, refusal));
  }

  void first_add(const Subscription& subscription) {
    if (const auto known = answer_without_fetch(node().store, url_, now()))
      return answer_subscribers(*known);
    const auto secret =
        secret_of(node().settings(), load_subscription(node().store, url_).value_or(subscription));
    if (!secret) return answer_subscribers(fail(secret.error()));
    fetch_for(Purpose::first_add, std::bind_front(&Feed::finish_first_add, this, subscription),
              *secret);
  }

  void finish_first_add(const Subscription& subscription, Outcome outcome) {
    if (outcome.deferral) return answer_subscribers(fail(outcome.deferral->reason));
    const bool was_imported = load().has_value();
    const auto answer = [this, was_imported,
                         redirects = outcome.redirects](const Result<Nothing>& recorded) {
      if (!recorded) return answer_subscribers(recorded);
      const auto feed = load();
      if (was_imported && feed && feed->last_error)
        return answer_subscribers(fail(*feed->last_error));
      review_same_as(*this, url_, redirects, [this] { answer_subscribers(Nothing{}); });
    };
    PollRecorder::Prepare subscribe;
    if (!was_imported) subscribe = std::bind_front(&Feed::add_subscription, this, subscription);
    recorder_.record_first_add(std::move(outcome), std::move(subscribe), answer);
  }

  void add_subscription(const Subscription& subscription, const Then<Nothing>& then) {
    ask(ChangeSubscriptions{home_of(url_), {.added = {{url_, subscription}}}},
        [then](const auto& added) { then(added.map([](std::size_t) { return Nothing{}; })); });
  }

  void answer_subscribers(const Result<Nothing>& answer) {
    for (const auto& respond : std::exchange(subscribers_, {})) respond(answer);
    for (const auto& [wake, respond] : std::exchange(after_first_add_, {})) on(wake, respond);
    if (previewing_ || previewers_.empty()) return;
    const auto stored = answer ? stored_preview(node().store, url_, now())
                               : Result<Previewed>{fail(answer.error())};
    stored ? answer_previewers(*stored) : fetch_preview();
  }

  void fetch_preview() {
    if (std::exchange(previewing_, true)) return;
    fetch_for(Purpose::preview, [this](Outcome outcome) {
      const auto finish =
          [this, deferred = outcome.deferral.has_value()](const Result<Previewed>& preview) {
            previewing_ = false;
            if (!deferred && (preview || !is_our_fault(preview.error().code)))
              write(keep_preview(url_, preview, now()));
            answer_previewers(preview);
          };
      if (const auto error = refusal_in(outcome)) return finish(fail(*error));
      parse_preview(*this, std::move(outcome), finish);
    });
  }

  void answer_previewers(const Result<Previewed>& answer) {
    for (const auto& respond : std::exchange(previewers_, {})) respond(answer);
  }

  Url url_;
  PollRecorder recorder_{*this, url_};
  std::shared_ptr<std::atomic<bool>> poll_withdrawn_;  // exists while a poll is under way
  std::function<void()> after_poll_;
  std::vector<Respond<Nothing>> subscribers_;
  std::vector<std::pair<Wake, Respond<Woken>>> after_first_add_;
  std::vector<Respond<Previewed>> previewers_;
  bool previewing_ = false;
};

}  // namespace

FeedActor spawn_feed(const Spawner& spawner, const std::string& url) {
  return spawner.spawn<Feed>(url);
}

}  // namespace serene
