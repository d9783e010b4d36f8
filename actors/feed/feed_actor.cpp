#include <spdlog/spdlog.h>

#include "actors/feed/catalogue.hpp"
#include "actors/feed/poll.hpp"
#include "actors/feed/spawn.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/feed/subscriptions.hpp"
#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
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
    const auto feed = load();
    const auto expected = feed ? job_for(*feed, url_) : std::nullopt;
    if (!feed || !expected || key_of(*expected) != key_of(wake.job)) {
      Change change{wake.job.shard};
      change.cancel(wake.job);
      write(std::move(change));
      return respond(Woken{});
    }
    // Only a restarted scheduler wakes a feed twice.
    if (poll_withdrawn_) return respond(Woken{now()});
    poll_withdrawn_ = std::make_shared<std::atomic<bool>>(false);
    fetch_with_redirects(*this,
                         {.url = feed->moved_to.empty() ? url_ : url_of(feed->moved_to),
                          .purpose = Purpose::poll,
                          .subject = url_,
                          .conditions = conditions_of(feed->validators),
                          .withdrawn = poll_withdrawn_},
                         feed->redirects,
                         [this, respond, withdrawn = poll_withdrawn_](const Outcome& outcome) {
                           if (*withdrawn) heed_retry_after(outcome);
                           respond(*withdrawn ? Woken{} : finish_poll(outcome));
                         });
  }

  void on(const Subscribe& subscribe, Respond<Nothing> respond) {
    if (load_subscription(node().store, url_)) return respond(Nothing{});
    subscribers_.push_back(std::move(respond));
    if (subscribers_.size() > 1) return;
    if (const auto wait = outstanding_wait(node().store, url_, now())) {
      // A feed that was unsubscribed during its backoff is subscribed again without a fetch.
      return wait->failures > 0 ? add_subscription(subscribe.subscription, [] {})
                                : answer_subscribers(fail(wait->last_error.value()));
    }
    fetch_for(Purpose::first_add,
              [this, subscription = subscribe.subscription](Outcome outcome, Reading reading) {
                if (!reading) return answer_subscribers(fail(reading.error()));
                add_subscription(subscription, [this, outcome = std::move(outcome),
                                                reading = std::move(reading)] {
                  record(outcome, reading, load().value_or(FeedRecord{}), /*first_add=*/true);
                });
              });
  }

  void on(const Unsubscribe& /*unsubscribe*/, const Respond<Nothing>& respond) {
    if (!load_subscription(node().store, url_)) return respond(not_subscribed(url_));
    subscriptions::write(
        *this, subscriptions::unsubscribe(node(), url_), [=, this](Result<Nothing> written) {
          if (!written) return respond(std::move(written));
          withdraw_poll();
          respond(forget_feed(node().store, url_).map([](bool) { return Nothing{}; }));
        });
  }

  void on(const Refresh& /*refresh*/, const Respond<Nothing>& respond) {
    const auto before = load();
    if (!before) return respond(not_subscribed(url_));
    const bool due = before->next_poll_at && *before->next_poll_at <= now();
    if (before->status != FeedStatus::backoff && !due) {
      auto feed = *before;
      feed.next_poll_at = now();
      feed.reason = Reason::refreshed;
      save(*before, feed);
    }
    respond(Nothing{});
  }

  void on(const Preview& /*preview*/, Respond<Previewed> respond) {
    if (auto stored = stored_preview()) return respond(std::move(*stored));
    previewers_.push_back(std::move(respond));
    // A first add that is under way will have the entries in a moment.
    if (subscribers_.empty()) fetch_preview();
  }

  void on(const Check& /*check*/, const Respond<Checked>& respond) {
    fetch_for(Purpose::check, [=, this](const Outcome& outcome, const Reading& reading) {
      respond(reading.map([&](const auto& document) {
        return assess_for_catalogue(document.value(), outcome, now());
      }));
    });
  }

 private:
  Time wall() const { return node().environment.clock.wall(); }
  std::optional<FeedRecord> load() const { return load_feed(node().store, url_); }
  void write(Change change) const { value_or_throw(node().store.write(std::move(change))); }

  void save(const FeedRecord& before, const FeedRecord& feed) const {
    Change change{shard_of(url_.host())};
    save_feed(change, url_, before, feed);
    write(std::move(change));
  }

  void withdraw_poll() {
    if (const auto withdrawn = std::exchange(poll_withdrawn_, {})) *withdrawn = true;
  }

  Woken finish_poll(const Outcome& outcome) {
    poll_withdrawn_.reset();
    const auto before = load();
    if (!before) return {};
    if (!outcome.deferral) {
      record(outcome, read_feed(outcome, *before, now(), wall()), *before, /*first_add=*/false);
      return {};
    }
    const auto& began_at = before->redirects ? before->redirects->url : fetch_url_of(*before, url_);
    if (outcome.redirects.url == began_at) return {outcome.deferral->until};
    // The poll stays due, and moves to the queue of the host that it was redirected to.
    auto feed = *before;
    feed.redirects = outcome.redirects;
    feed.reason = Reason::redirected;
    save(*before, feed);
    return {};
  }

  void record(const Outcome& outcome, const Reading& reading, const FeedRecord& before,
              bool first_add) {
    auto [change, entries] = conclude(
        {node().store, node().settings.fetch, url_, outcome, reading, first_add, now(), wall()},
        before);
    write(std::move(change));
    auto& counters = node().counters;
    counters.entries += entries;
    counters.not_modified += reading && outcome.status() == 304 ? 1 : 0;
    counters.errors += reading ? 0 : 1;
    ++counters.polls;
    if (!reading) {
      spdlog::info("poll_failed feed={} code={} error={}", in_quotes(subject()),
                   name_of(reading.error().code), in_quotes(reading.error().message));
    }
  }

  // An unconditional fetch for a caller who is waiting, and who gets a deferral as an error.
  void fetch_for(Purpose purpose, const std::function<void(Outcome, Reading)>& then) {
    fetch_with_redirects(*this, {.url = url_, .purpose = purpose, .subject = url_}, {},
                         [this, then](Outcome outcome) {
                           heed_retry_after(outcome);
                           auto reading = read_feed(outcome, {}, now(), wall());
                           then(std::move(outcome), std::move(reading));
                         });
  }

  // P10 for a 429 that no poll records. The host's pause covers only its first hour.
  void heed_retry_after(const Outcome& outcome) const {
    if (outcome.status() != 429) return;
    const auto refusal = read_feed(outcome, {}, now(), wall()).error();
    if (refusal.retry_at) value_or_throw(postpone_feed(node().store, url_, refusal));
  }

  void add_subscription(const Subscription& subscription, std::function<void()> fill) {
    subscriptions::write(
        *this, subscriptions::subscribe(node(), url_, subscription),
        [this, subscription, fill = std::move(fill)](const Result<Nothing>& written) {
          answer_subscribers(written
                                 .and_then([&](Nothing) {
                                   return add_feed(node().store, url_, subscription, now());
                                 })
                                 .map([&](bool) {
                                   fill();
                                   return Nothing{};
                                 }));
        });
  }

  void answer_subscribers(const Result<Nothing>& answer) {
    for (const auto& respond : std::exchange(subscribers_, {})) respond(answer);
    if (previewing_ || previewers_.empty()) return;
    const auto stored = answer ? stored_preview() : Result<Previewed>{fail(answer.error())};
    stored ? answer_previewers(*stored) : fetch_preview();
  }

  // What a preview can say without a request (P15). A failing feed keeps its backoff.
  std::optional<Result<Previewed>> stored_preview() const {
    if (const auto feed = load()) {
      if (feed->body_hash) return Previewed{true, listed_entries(node().store, url_)};
      if (feed->last_error) return fail(*feed->last_error);
    }
    const auto shard = shard_of(url_.host());
    const auto kept = node().store.read<PreviewRecord>(shard, Table::preview, subject());
    if (kept && now() < kept->expires_at) {
      return kept->entries.map([](const auto& entries) { return Previewed{true, entries}; });
    }
    const auto wait = outstanding_wait(node().store, url_, now());
    if (wait && wait->last_error) return fail(*wait->last_error);
    return std::nullopt;
  }

  void fetch_preview() {
    if (std::exchange(previewing_, true)) return;
    fetch_for(Purpose::preview, [this](const Outcome& outcome, const Reading& reading) {
      previewing_ = false;
      const auto entries =
          reading.map([](const auto& document) { return entries_of(document.value()); });
      if (!outcome.deferral) keep_preview(entries);
      answer_previewers(entries.map([](const auto& listed) { return Previewed{false, listed}; }));
    });
  }

  // A failure is kept too, so that a popular broken feed is not fetched for every visitor.
  void keep_preview(const Result<std::vector<Entry>>& entries) const {
    const auto expires_at = entries ? now() + promised::preview_lifetime
                                    : std::max(now() + promised::first_backoff,
                                               entries.error().retry_at.value_or(now()));
    Change change{shard_of(url_.host())};
    change.put(Table::preview, subject(), PreviewRecord{expires_at, entries});
    write(std::move(change));
  }

  void answer_previewers(const Result<Previewed>& answer) {
    for (const auto& respond : std::exchange(previewers_, {})) respond(answer);
  }

  Url url_;
  std::shared_ptr<std::atomic<bool>> poll_withdrawn_;  // exists while a poll is under way
  std::vector<Respond<Nothing>> subscribers_;
  std::vector<Respond<Previewed>> previewers_;
  bool previewing_ = false;
};

}  // namespace

FeedActor spawn_feed(const Spawner& spawner, const std::string& url) {
  return spawner.spawn<Feed>(url);
}

}  // namespace serene
