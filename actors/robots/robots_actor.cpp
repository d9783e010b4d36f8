
#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/robots/robots_record.hpp"
#include "actors/runtime/parsing.hpp"
#include "actors/runtime/single_flight.hpp"
#include "actors/runtime/spawn.hpp"

namespace serene {
namespace {

// Up to this wait, holding a host's whole queue is cheaper than putting off each of its jobs.
constexpr Duration longest_shared_wait = 1min;

// An older redirect is asked for again. Even if it leads nowhere, it then holds no more than a day.
constexpr Duration redirect_lifetime =
    promised::robots_lifetime - promised::robots_failure_lifetime;

// A refused address, an unresolved name and a silent server may pass at any time.
bool says_nothing_of_rules(const Outcome& outcome) {
  return outcome.failed_with(ErrorCode::blocked_address) || outcome.failed_with(ErrorCode::dns) ||
         outcome.met_silence();
}

// Every request to a host is made on the node that owns the host, and asks here. So the cluster
// fetches each robots.txt once, however many ask and from wherever.
class Robots : public TypedActor<Robots, RobotsActor> {
 public:
  Robots(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::robots} {}

  Task<Result<RobotsVerdict>> on(CheckRobots check) {
    const auto& url = check.url;
    auto last = shared({load(url)});
    auto redirects = last->record->redirects;
    // A wait holds for the purpose that met it. Another purpose may be let through sooner.
    for (bool due = now() >= last->record->fresh_until; due;
         due = last->deferral && last->purpose != check.purpose) {
      last =
          co_await fetches_.run([&] { return fetch(url, check.purpose, redirects); }, url.origin());
      redirects = last->redirects;
    }
    if (last->deferral) co_return RobotsVerdict{last->deferral};
    co_return last->record.and_then(
        [&](const auto& record) { return verdict_of(record, url.target(), check.purpose); });
  }

 private:
  struct Attempt {
    Result<RobotsRecord> record;  // unless it was deferred
    std::optional<Deferral> deferral;
    Purpose purpose{};
    std::optional<RedirectChain> redirects;
  };

  using SharedAttempt = std::shared_ptr<const Attempt>;
  static SharedAttempt shared(Attempt attempt) {
    return std::make_shared<Attempt>(std::move(attempt));
  }

  Shard shard_for(const Url& url) const { return shard_of(host_of(node().settings(), url.host())); }

  RobotsRecord load(const Url& url) const {
    auto record = node()
                      .store.read<RobotsRecord>(shard_for(url), Table::robots, url.origin())
                      .value_or(RobotsRecord{.expires_at = now() + robots_memory});
    if (now() >= record.redirected_at + redirect_lifetime) record.redirects.reset();
    return record;
  }

  Result<bool> save(const Url& url, const RobotsRecord& record) const {
    Change change{shard_for(url)};
    change.put(Table::robots, url.origin(), record);
    return node().store.write(std::move(change));
  }

  Task<Outcome> request(const Url& url, Purpose purpose,
                        const std::optional<RedirectChain>& redirects) {
    const auto location = url_of(url.origin() + "/robots.txt");
    return fetch_with_redirects(
        *this, {.url = location, .purpose = purpose, .for_robots = true, .subject = location},
        redirects);
  }

  Task<SharedAttempt> fetch(const Url& url, Purpose purpose,
                            const std::optional<RedirectChain>& redirects) {
    auto outcome = co_await request(url, purpose, redirects);
    auto attempt = co_await read(url, outcome);
    attempt.purpose = purpose;
    const bool began_now = !redirects || redirects->visited.empty();
    if (attempt.deferral && outcome.redirected()) keep_redirects(url, outcome.redirects, began_now);
    co_return shared(std::move(attempt));
  }

  Task<Attempt> read(const Url& url, Outcome& outcome) {
    // A redirect to a host that an operator has paused must not stop this host for good.
    const bool dead_end = outcome.redirected() && outcome.failed_with(ErrorCode::host_paused);
    if (outcome.deferral && !dead_end) co_return defer(outcome, *outcome.deferral);
    if (!outcome.response || !outcome.response->successful())
      co_return {conclude(url, outcome, RobotsRules{})};
    Parsing<RobotsRules> parsing{
        *this,
        {.resource = Resource::robots, .agent = node().settings().bot.name},
        *outcome.response};
    const auto rules = co_await parsing.next_part();
    if (!rules && is_our_fault(rules.error().code))
      co_return defer(outcome, deferral_for(rules.error(), now()));
    co_return {conclude(url, outcome, rules)};
  }

  Result<RobotsRecord> conclude(const Url& url, const Outcome& outcome,
                                const Result<RobotsRules>& rules) const {
    if (!outcome.redirected() && says_nothing_of_rules(outcome))
      return fail(outcome.response.error());
    auto record =
        after_fetch(load(url), outcome.response, rules, now(), node().environment.clock.wall());
    return save(url, record).map([&](bool) { return std::move(record); });
  }

  Attempt defer(const Outcome& outcome, Deferral deferral) const {
    // The wait is another host's, and does not concern this host's other origins.
    if (outcome.redirected()) deferral.whole_host = deferral.until <= now() + longest_shared_wait;
    return {.deferral = std::move(deferral), .redirects = outcome.redirects};
  }

  // A chain is as old as its first redirect, however many attempts it takes to follow.
  void keep_redirects(const Url& url, const RedirectChain& redirects, bool began_now) const {
    auto record = load(url);
    if (began_now) record.redirected_at = now();
    record.redirects = redirects;
    std::ignore = save(url, record);
  }

  SingleFlight<SharedAttempt> fetches_{*this};  // by origin
};

}  // namespace

RobotsActor spawn_robots(const Spawner& spawner) {
  return spawner.spawn<Robots>();
}

}  // namespace serene
