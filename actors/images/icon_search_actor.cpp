#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/images/icon_rules.hpp"
#include "actors/runtime/spawn.hpp"
#include "polling/schedule.hpp"

namespace serene {
namespace {

// Asks for one feed's icon candidates in the promised order, until one is an image. Their verdicts
// are remembered, so a search that has to wait simply starts again.
class Search : public TypedActor<Search, JobActor> {
 public:
  Search(caf::actor_config& config, const std::shared_ptr<Context>& context,
         const std::string& feed_url)
      : TypedActor{config, context, Kind::icon_search, feed_url},
        feed_{url_of(feed_url)},
        shard_{home_of(feed_)} {}

  Task<Result<JobResult>> on(RunJob run) {
    const auto stored = node().store.disk().get(key());
    auto search = stored ? decode<IconSearch>(*stored) : IconSearch{};
    Change change{shard_};
    change.cancel(run.job);
    if (stored && key_of(job_for(search, shard_, subject())) == key_of(run.job)) {
      co_await try_candidates(search, change);
      // If the feed has changed its candidates or was unsubscribed meanwhile, this round is void.
      change.guard = {key(), stored};
      change.put(Table::icon_search, subject(), search);
      change.schedule(job_for(search, shard_, subject()));
    }
    co_return node().store.write(std::move(change)).map([](bool) { return JobResult{}; });
  }

 private:
  std::string key() const { return key_of(shard_, Table::icon_search, subject()); }

  // A first icon skips robots.txt because a person is waiting, which nobody does for an hour.
  // The first add's time is known only until later polls have pushed it out of the record.
  bool was_just_subscribed() const {
    const auto feed = node().store.read<FeedRecord>(shard_, Table::feed, subject());
    return feed && !feed->recent.empty() && feed->recent.size() < polls_remembered &&
           now() < feed->recent.front().at + 1h;
  }

  Task<> try_candidates(IconSearch& search, Change& change) {
    search.next_at = end_of_time;
    search.first = search.first && was_just_subscribed();
    std::optional<std::pair<std::string, IconVerdict>> best;
    for (const auto& candidate : search.candidates) {
      if (!node().settings().fetch.icons) {
        search.next_at = now() + promised::icon_lifetime;
        co_return;
      }
      const auto verdict = co_await verdict_on(url_of(candidate), search.first);
      if (verdict.come_back) {
        search.next_at = time_to_come_back(*verdict.come_back, now());
        co_return;
      }
      search.next_at = std::max(std::min(verdict.next_check_at, search.next_at), now() + 1s);
      if (!verdict.usable) continue;
      // A logo that is far from square serves only if the three paths give nothing (P5).
      const bool is_banner = verdict.oblong && std::ranges::count(promised::icon_paths,
                                                                  url_of(candidate).target()) == 0;
      best = {candidate, verdict};
      if (!is_banner) break;
    }
    if (best) adopt(search, change, best->first, best->second);
    search.first = false;
    search.searched_at = now();
  }

  Task<IconVerdict> verdict_on(Url url, bool first) {
    const WantIcon want{url, first ? Purpose::first_icon : Purpose::icon, is_concealed(feed_, url)};
    const auto verdict =
        co_await ask_node(node().ownership.owner(home_of(url)), want, fetch_timeout);
    co_return verdict ? *verdict : IconVerdict{deferral_for(verdict.error(), now())};
  }

  void adopt(IconSearch& search, Change& change, const std::string& url,
             const IconVerdict& verdict) const {
    if (url == search.icon_url && verdict.digest == search.digest) return;
    search.icon_url = url;
    search.media_type = verdict.media_type;
    search.digest = verdict.digest;
    change.log({.at = now(),
                .type = Event::Type::icon,
                .feed_url = subject(),
                .url = shown_icon_url(feed_, url),
                .media_type = verdict.media_type});
  }

  Url feed_;
  Shard shard_;
};

}  // namespace

JobActor spawn_icon_search(const Spawner& spawner, const std::string& feed_url) {
  return spawner.spawn<Search>(feed_url);
}

}  // namespace serene
