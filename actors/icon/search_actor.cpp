#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"
#include "actors/icon/icon_rules.hpp"
#include "actors/icon/spawn.hpp"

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

  void on(const Wake& wake, const Respond<Woken>& respond) {
    const auto stored = node().store.disk().get(key());
    auto search = stored ? decode<IconSearch>(*stored) : IconSearch{};
    if (!stored || key_of(job_for(search, shard_, subject())) != key_of(wake.job)) {
      Change change{shard_};
      change.cancel(wake.job);
      return respond(node().store.write(std::move(change)).map([](bool) { return Woken{}; }));
    }
    search.next_at = end_of_time;
    search.first = search.first && was_just_subscribed();
    try_candidate({wake.job, *stored, std::move(search), respond}, 0);
  }

 private:
  struct Round {
    ScheduledJob job;
    std::string stored;  // the search as it was at the start
    IconSearch search;
    Respond<Woken> respond;
  };

  std::string key() const { return key_of(shard_, Table::icon_search, subject()); }

  // A first icon skips robots.txt because a person is waiting, which nobody does for an hour.
  bool was_just_subscribed() const {
    const auto feed = node().store.read<FeedRecord>(shard_, Table::feed, subject());
    return feed && !feed->recent.empty() && now() < feed->recent.front().at + 1h;
  }

  void try_candidate(const Round& round, std::size_t index) {
    const auto url = url_of(round.search.candidates[index]);
    ask_node(node().ownership.owner(home_of(url)),
             WantIcon{url, round.search.first ? Purpose::first_icon : Purpose::icon,
                      is_concealed(feed_, url)},
             fetch_timeout, [this, round, index](const Result<IconVerdict>& verdict) {
               consider(round, index,
                        verdict ? *verdict : IconVerdict{deferral_for(verdict.error(), now())});
             });
  }

  void consider(Round round, std::size_t index, const IconVerdict& verdict) {
    auto& search = round.search;
    Change change{shard_};
    if (verdict.come_back) {
      search.next_at = time_to_come_back(*verdict.come_back, now());
      return conclude(round, std::move(change));
    }
    search.next_at = std::max(std::min(verdict.next_check_at, search.next_at), now() + 1s);
    if (!verdict.usable && index + 1 < search.candidates.size()) {
      return try_candidate(round, index + 1);
    }
    search.first = false;
    search.searched_at = now();
    const auto& url = search.candidates[index];
    if (verdict.usable && (url != search.icon_url || verdict.digest != search.digest)) {
      search.icon_url = url;
      search.media_type = verdict.media_type;
      search.digest = verdict.digest;
      change.log({.at = now(),
                  .type = Event::Type::icon,
                  .feed_url = subject(),
                  .url = shown_icon_url(feed_, url),
                  .media_type = verdict.media_type});
    }
    conclude(round, std::move(change));
  }

  void conclude(const Round& round, Change change) {
    // If the feed has changed its candidates or was unsubscribed meanwhile, this round is void.
    change.guard = {key(), round.stored};
    change.cancel(round.job);
    change.put(Table::icon_search, subject(), round.search);
    change.schedule(job_for(round.search, shard_, subject()));
    round.respond(node().store.write(std::move(change)).map([](bool) { return Woken{}; }));
  }

  Url feed_;
  Shard shard_;
};

}  // namespace

JobActor spawn_icon_search(const Spawner& spawner, const std::string& feed_url) {
  return spawner.spawn<Search>(feed_url);
}

}  // namespace serene
