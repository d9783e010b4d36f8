#include <curl/curl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/runtime/spawn.hpp"
#include "actors/websub/hub_choice.hpp"
#include "actors/websub/hub_leases.hpp"
#include "formats/feed/limits.hpp"
#include "formats/http/headers.hpp"
#include "formats/text/cleanup.hpp"
#include "util/handles.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr Duration lease_asked_for = 10 * one_day;
constexpr Duration longest_lease = 30 * one_day;

constexpr std::uint32_t tries_to_end = 3;
constexpr std::size_t longest_explanation = 300;

std::string percent_encoded(const std::string& text) {
  const Owned<void, curl_free> encoded{
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size()))};
  if (!encoded) throw std::bad_alloc{};
  return static_cast<const char*>(encoded.get());
}

std::string form_for(const HubLease& lease, const std::string& callback) {
  // WordPress's hub insists on `hub.verify`, which others must ignore (WebSub, section 5.1).
  const auto form = fmt::format("hub.mode={}&hub.topic={}&hub.callback={}&hub.verify=async",
                                lease.ending ? "unsubscribe" : "subscribe",
                                percent_encoded(lease.topic), percent_encoded(callback));
  return lease.ending ? form : fmt::format("{}&hub.lease_seconds={}", form, lease_asked_for / 1s);
}

// How long a hub has to verify a request before it is made again.
Duration wait_after(std::uint32_t attempts) {
  return std::min(promised::first_backoff * (1 << std::min(attempts - 1, 16U)),
                  promised::longest_backoff);
}

// Asks a hub for one subscription, renews it and ends it (R17). The hub's verification may come
// before its answer, so the record is read afresh after each wait.
class HubLeaseJob : public TypedActor<HubLeaseJob, HubLeaseActor> {
 public:
  HubLeaseJob(caf::actor_config& config, const std::shared_ptr<Context>& context,
              const std::string& token)
      // The token is a secret, so only its start names the actor.
      : TypedActor{config, context, Kind::hub, token.substr(0, 8)},
        token_{token},
        shard_{shard_of_token(token).value()} {}

  Task<Result<JobResult>> on(RunJob run) {
    const auto lease = load();
    if (!lease || key_of(job_of(*lease)) != key_of(run.job)) {
      if (lease && !lease->ending && !is_wanted(*lease)) begin_to_end(*lease);
      Change change{shard_};
      change.cancel(run.job);
      write(std::move(change));
    } else if (node().settings().websub_callback.empty() ||
               (lease->ending && lease->attempts >= tries_to_end)) {
      erase(*lease);
    } else if (!lease->ending && !is_wanted(*lease)) {
      begin_to_end(*lease);
    } else if (lease->accepted && !lease->ending) {
      note_failure(*lease, "did not verify the request that it had accepted", now());
    } else {
      co_return co_await ask_hub(*lease);
    }
    co_return JobResult{};
  }

  // A write that fails must not end the actor, whose request to the hub may be under way.
  Result<bool> on(const VerifyHubLease& request) {
    return attempt([&] { return verify(request.intent); });
  }

 private:
  bool verify(const VerifyIntent& intent) const {
    const auto& [token, mode, topic, granted, reason] = intent;
    const auto before = load();
    if (!before || !is_same_topic(topic, before->topic)) return false;
    auto lease = *before;
    if (mode == "unsubscribe" && lease.ending) {
      erase(lease);
      return true;
    }
    if (mode == "subscribe" && is_wanted(lease)) {
      const auto length = std::min(granted.value_or(lease_asked_for), longest_lease);
      ++node().counters.hub_leases;
      lease.attempts = 0;
      lease.accepted = false;
      lease.error.clear();
      lease.expires_at = now() + length;
      // A hub must not get more requests out of us than a feed does.
      lease.next_at = now() + std::max(length / 5 * 4, node().settings().fetch.min_interval);
      save(*before, lease);
      return true;
    }
    if (mode != "denied") return false;
    lease.expires_at = std::min(lease.expires_at, now());
    if (!lease.accepted) ++lease.attempts;  // it has come before the answer
    note_failure(lease, "denied it" + explanation_in(reason), now() + promised::longest_backoff);
    return true;
  }

  std::optional<HubLease> load() const { return load_hub_lease(node().store, token_); }
  ScheduledJob job_of(const HubLease& lease) const { return job_for(lease, shard_, token_); }
  void write(Change change) const { value_or_throw(node().store.write(std::move(change))); }

  bool is_wanted(const HubLease& lease) const {
    const auto feed = node().store.read<FeedRecord>(shard_, Table::feed, lease.feed_url);
    return feed && feed->push.token == token_;
  }

  void save(const HubLease& before, const HubLease& lease) const {
    Change change{shard_};
    change.cancel(job_of(before));
    change.schedule(job_of(lease));
    change.put(Table::hub_lease, token_, lease);
    write(std::move(change));
  }

  void erase(const HubLease& lease) const {
    Change change{shard_};
    change.cancel(job_of(lease));
    change.erase(Table::hub_lease, token_);
    write(std::move(change));
  }

  void begin_to_end(const HubLease& before) {
    if (const auto withdrawn = std::exchange(withdrawn_, {})) *withdrawn = true;
    // A hub that has no lease running needs no word: its verification will be refused.
    if (before.expires_at <= now()) return erase(before);
    auto lease = before;
    lease.ending = true;
    lease.attempts = 0;
    lease.next_at = now();
    save(before, lease);
  }

  Task<JobResult> ask_hub(const HubLease& lease) {
    withdrawn_ = std::make_shared<std::atomic<bool>>(false);
    const Fetch fetch{.url = url_of(lease.hub),
                      .purpose = Purpose::hub,
                      .subject = url_of(lease.feed_url),
                      .withdrawn = withdrawn_,
                      .form = form_for(lease, node().settings().websub_callback + token_)};
    const auto outcome = co_await fetch_with_redirects(*this, fetch);
    const auto current = load();
    if (!current || encode(*current) != encode(lease)) co_return {};
    if (outcome.deferral) co_return defer(lease, *outcome.deferral, outcome.redirected());
    note_attempt(lease, outcome.response);
    co_return {};
  }

  // A request that was never sent is no attempt, or a long wait would use up the tries to end.
  JobResult defer(const HubLease& before, const Deferral& deferral, bool redirected) const {
    if (deferral.whole_host && !redirected) return {deferral.until};
    auto lease = before;
    lease.next_at = time_to_come_back(deferral, now());
    // The hub that redirected has been asked, and will be again.
    if (redirected) lease.next_at = std::max(lease.next_at, now() + wait_after(++lease.attempts));
    save(before, lease);
    return {};
  }

  void note_attempt(HubLease lease, const Result<HttpResponse>& response) const {
    const auto before = lease;
    const auto asked_wait =
        response ? retry_after(*response, node().environment.clock.wall()) : std::nullopt;
    const auto next_at =
        now() + std::max(wait_after(++lease.attempts), asked_wait.value_or(0ms)) + 1ms;
    if (!response) return note_failure(lease, "failed: " + response.error().message, next_at);
    if (!response->successful()) {
      return note_failure(
          lease,
          fmt::format("answered HTTP {}{}", response->status, explanation_in(response->body)),
          next_at);
    }
    // WordPress's hub ends a lease without asking whether we meant it.
    if (lease.ending && response->status == 204) return erase(before);
    lease.accepted = true;
    lease.next_at = next_at;
    save(before, lease);
  }

  // A feed's other hubs are tried in turn, the first time round without a wait.
  void note_failure(HubLease lease, const std::string& what_the_hub_did, Time next_at) const {
    const auto before = load().value();
    ++node().counters.hub_failures;
    lease.error = fmt::format("the hub {} {}", lease.hub, what_the_hub_did);
    spdlog::warn("hub_failed feed={} error={}", in_quotes(lease.feed_url), in_quotes(lease.error));
    lease.accepted = false;
    lease.next_at = next_at;
    const auto feed = node().store.read<FeedRecord>(shard_, Table::feed, lease.feed_url);
    const auto hubs = hubs_for(feed.value_or(FeedRecord{}), lease.feed_url, node().settings()).hubs;
    const auto failed = std::ranges::find(hubs, lease.hub);
    if (failed != hubs.end() && !lease.ending && lease.expires_at <= now()) {
      lease.hub = hubs[(failed - hubs.begin() + 1) % hubs.size()];
      if (lease.attempts < hubs.size() && lease.expires_at == Time{}) lease.next_at = now();
    }
    save(before, lease);
  }

  // A hub may repeat the callback, whose token is a secret.
  std::string explanation_in(std::string text) const {
    for (auto at = text.find(token_); at != std::string::npos; at = text.find(token_, at))
      text.replace(at, token_.size(), "...");
    const auto line = printable(cut_to(on_one_line(text), longest_explanation));
    return line.empty() ? "" : ": " + line;
  }

  std::string token_;
  Shard shard_;
  std::shared_ptr<std::atomic<bool>> withdrawn_;  // of the latest request
};

}  // namespace

HubLeaseActor spawn_hub_lease(const Spawner& spawner, const std::string& token) {
  return spawner.spawn<HubLeaseJob>(token);
}

}  // namespace serene
