#include <unordered_map>

#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/robots/robots_record.hpp"
#include "actors/robots/spawn.hpp"
#include "actors/runtime/parsing.hpp"

namespace serene {
namespace {

// Up to this wait, holding a host's whole queue is cheaper than putting off each of its jobs.
constexpr Duration longest_shared_wait = 1min;

// Every request to a host is made on the node that owns the host, and asks here. So the cluster
// fetches each robots.txt once, however many ask and from wherever.
class Robots : public TypedActor<Robots, RobotsActor> {
 public:
  Robots(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::robots} {}

  void on(const CheckRobots& check, Respond<RobotsVerdict> respond) {
    const auto& url = check.url;
    const auto record = load(url);
    if (now() < record.fresh_until) return respond(verdict_of(record, url.target(), check.purpose));
    auto& askers = askers_[url.origin()];
    askers.push_back({url, check.purpose, std::move(respond)});
    if (askers.size() == 1) fetch(url, check.purpose, record.redirects);
  }

 private:
  struct Asker {
    Url url;
    Purpose purpose;
    Respond<RobotsVerdict> respond;
  };

  Shard shard_for(const Url& url) const { return shard_of(host_of(node().settings(), url.host())); }

  RobotsRecord load(const Url& url) const {
    return node()
        .store.read<RobotsRecord>(shard_for(url), Table::robots, url.origin())
        .value_or(RobotsRecord{.expires_at = now() + robots_memory});
  }

  Result<bool> save(const Url& url, const RobotsRecord& record) const {
    Change change{shard_for(url)};
    change.put(Table::robots, url.origin(), record);
    return node().store.write(std::move(change));
  }

  void fetch(const Url& url, Purpose purpose, std::optional<RedirectChain> redirects) {
    const auto location = url_of(url.origin() + "/robots.txt");
    fetch_with_redirects(
        *this, {.url = location, .purpose = purpose, .for_robots = true, .subject = location},
        std::move(redirects),
        [this, url, purpose](Outcome outcome) { read(url, purpose, std::move(outcome)); });
  }

  void read(const Url& url, Purpose purpose, Outcome outcome) {
    // A redirect to a host that an operator has paused must not stop this host for good.
    const bool dead_end = outcome.redirected() && outcome.failed_with(ErrorCode::host_paused);
    if (outcome.deferral && !dead_end) return defer(url, purpose, outcome);

    if (!outcome.response || !outcome.response->successful())
      return conclude(url, outcome, RobotsRules{});
    const auto fetched = std::make_shared<Outcome>(std::move(outcome));
    parse<RobotsRules>(
        *this, {.resource = Resource::robots, .agent = node().settings().bot.name},
        *fetched->response, [=, this](const Result<RobotsRules>& rules, const auto& /*read_on*/) {
          if (rules || !is_our_fault(rules.error().code)) return conclude(url, *fetched, rules);
          defer(url, purpose, {fetched->redirects, deferral_for(rules.error(), now())});
        });
  }

  void conclude(const Url& url, const Outcome& outcome, const Result<RobotsRules>& rules) {
    const auto record =
        after_fetch(load(url), outcome.response, rules, now(), node().environment.clock.wall());
    // A refused address or an unresolved name says nothing of the rules, and may pass at any time.
    const bool unasked =
        !outcome.redirected() &&
        (outcome.failed_with(ErrorCode::blocked_address) || outcome.failed_with(ErrorCode::dns));
    const auto saved = unasked ? fail(outcome.response.error()) : save(url, record);
    const auto askers = askers_.extract(url.origin());
    for (const auto& asker : askers.mapped()) {
      asker.respond(saved.and_then(
          [&](bool) { return verdict_of(record, asker.url.target(), asker.purpose); }));
    }
  }

  // The wait holds for the purpose that asked. Another purpose may be let through sooner.
  void defer(const Url& url, Purpose purpose, const Outcome& outcome) {
    auto deferral = outcome.deferral;
    if (deferral && outcome.redirected()) {
      // The wait is another host's, and does not concern this host's other origins.
      deferral->whole_host = deferral->until <= now() + longest_shared_wait;
      auto record = load(url);
      record.redirects = outcome.redirects;
      std::ignore = save(url, record);
    }
    auto& askers = askers_[url.origin()];
    std::erase_if(askers, [&](const Asker& asker) {
      if (asker.purpose == purpose) asker.respond(RobotsVerdict{deferral});
      return asker.purpose == purpose;
    });
    if (askers.empty()) {
      askers_.erase(url.origin());
    } else {
      fetch(url, askers.front().purpose, outcome.redirects);
    }
  }

  std::unordered_map<std::string, std::vector<Asker>> askers_;  // by origin being fetched
};

}  // namespace

RobotsActor spawn_robots(const Spawner& spawner) {
  return spawner.spawn<Robots>();
}

}  // namespace serene
