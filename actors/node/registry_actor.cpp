#include <unordered_map>

#include "actors/host/host_name.hpp"
#include "actors/host/remote_fetches.hpp"
#include "actors/runtime/spawn.hpp"
#include "util/probe.hpp"

namespace serene {
namespace {

// Starts a feed, host, page or icon actor when it is addressed, and lets it go when it owes no
// answer. All their requests pass through here, so there is never a second one of the same name.
class Registry : public TypedActor<Registry, RegistryActor> {
 public:
  Registry(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::registry} {
    if (node().actor_stats.totals(Kind::registry).restarts > 0)
      all_quiet_until_ = after_any_request();
  }

  Future<Result<Fetched>> on(Fetch fetch) {
    if (!is_known(fetch.purpose)) {
      return at_once<Result<Fetched>>(
          fail(ErrorCode::unavailable, "this node is too old to know the purpose"));
    }
    // Not all work passes this node's scheduler, and an answer that it cannot read is wasted.
    if (auto why = fetch.asker.empty() ? node().environment.parser.blocked_reason() : std::nullopt)
      return at_once<Result<Fetched>>(fail(ErrorCode::unavailable, std::move(*why)));
    const auto host = host_of(node().settings(), fetch.url.host());
    const auto to = shard_of(host);
    if (const auto from = fetch.asker.empty() ? shard_of_asker(fetch) : to; from != to) {
      // The host's node would make the request, though this one could not store the answer.
      if (auto why = node().environment.disk.blocked_reason())
        return at_once<Result<Fetched>>(fail(ErrorCode::unavailable, std::move(*why)));
      const Promise<Result<Fetched>> answer{*this};
      in_background(remote_fetches_.forward(std::move(fetch), from, to, answer));
      return answer.future();
    }
    return pass(hosts_, to, host, std::move(fetch));
  }

  bool on(ConfirmFetch request) { return remote_fetches_.confirm(request.fetch_id); }

  Task<Result<Nothing>> on(ReviewControls review) {
    const auto shard = shard_of(review.host);
    if (!stands_for_all(review.host)) co_return co_await pass(hosts_, shard, review.host, review);
    std::vector<Future<Result<Nothing>>> told;
    for (const auto& [host, worker] : hosts_.alive) {
      if (worker.shard == shard) told.push_back(pass(hosts_, shard, host, ReviewControls{host}));
    }
    // One that has failed reads the controls when it starts again.
    std::ignore = co_await when_all(std::move(told));
    co_return Nothing{};
  }

  Future<Result<JobResult>> on(const RunJob& run) {
    const auto& [shard, kind, host, due, name, demand] = run.job;
    if (kind == JobKind::hub) return pass(hub_leases_, shard, name, run);
    if (kind == JobKind::poll) return pass(feeds_, shard, name, run);
    return pass(kind == JobKind::image ? image_lookups_ : icon_searches_, shard, name, run);
  }

  Future<Result<bool>> on(const VerifyHubLease& verify) {
    return pass(hub_leases_, verify.shard, verify.intent.token, verify);
  }

  template <Message T>
  Future<AnswerTo<T>> on(const T& request) {
    return pass(workers_for<T>(), home_of(request.url), request.url.text(), request);
  }

  Future<Result<Nothing>> on(AwaitCapacity /*await*/) {
    return wait_for<Result<Nothing>>([&](const auto& done) {
      node().environment.parser.when_caught_up([done] { done(Nothing{}); });
    });
  }

  void on(StopShard stopped) {
    end_workers([&](Shard shard) { return shard == stopped.shard; });
  }

 private:
  template <class Interface>
  struct Workers {
    struct Worker {
      Interface handle;
      Shard shard = 0;
      std::size_t unanswered = 0;
    };

    Kind kind;
    std::function<Interface(const Spawner&, const std::string&)> spawn;
    std::unordered_map<std::string, Worker> alive;
  };

  void stop() override {
    end_workers([](Shard) { return true; });
    remote_fetches_.drop_all();
  }

  // A robots.txt is kept with its host's group, and everything else by its own name.
  Shard shard_of_asker(const Fetch& fetch) const {
    const auto& name = fetch.subject.host();
    return shard_of(fetch.for_robots ? host_of(node().settings(), name) : name);
  }

  template <Message T>
  auto& workers_for() {
    if constexpr (Accepts<PageActor, T>) {
      return pages_;
    } else if constexpr (Accepts<IconActor, T>) {
      return icons_;
    } else {
      return feeds_;
    }
  }

  template <class Interface, Message T>
  Future<AnswerTo<T>> pass(Workers<Interface>& workers, Shard shard, const std::string& name,
                           T request) {
    if (node().ownership.phase(shard) == Ownership::Phase::absent)
      return at_once<AnswerTo<T>>(
          fail(ErrorCode::out_of_reach, "the shard is moving between nodes"));
    auto& worker = workers.alive[name];
    if (worker.handle && actor_behind(worker.handle).failed())
      note_failure(workers.kind, name, worker);
    if (!worker.handle) worker = {workers.spawn({system(), shared_node()}, name), shard};
    ++worker.unanswered;
    // Every job and request waits here, so this is spared the memory of a coroutine.
    return ask(worker.handle, std::move(request),
               [this, &workers, name, id = worker.handle.id()] { release(workers, name, id); });
  }

  template <class Interface>
  void release(Workers<Interface>& workers, const std::string& name, caf::actor_id id) {
    const auto found = workers.alive.find(name);
    if (found == workers.alive.end() || found->second.handle.id() != id) return;
    auto& worker = found->second;
    if (actor_behind(worker.handle).failed()) note_failure(workers.kind, name, worker);
    if (!worker.handle || --worker.unanswered == 0) workers.alive.erase(found);
  }

  void note_failure(Kind kind, const std::string& name, auto& worker) {
    if (node().ownership.phase(worker.shard) != Ownership::Phase::absent) {
      ++node().actor_stats.totals(kind).restarts;
    }
    worker.handle = nullptr;
    if (kind != Kind::host) return;
    std::erase_if(quiet_until_, [&](const auto& host) { return host.second < now(); });
    probe<"a host's actor is replaced">();
    quiet_until_[name] = after_any_request();
  }

  // A failed host actor may have left a request behind, which its successor must wait out.
  Time after_any_request() const { return now() + promised::feed_time; }

  HostActor start_host(const Spawner& spawner, const std::string& host) const {
    const auto found = quiet_until_.find(host);
    return spawn_host(spawner, host,
                      found == quiet_until_.end() ? all_quiet_until_ : found->second);
  }

  void end_workers(const std::function<bool(Shard)>& concerned) {
    const auto end_among = [&](auto& workers) {
      std::erase_if(workers.alive, [&](const auto& named) {
        if (!concerned(named.second.shard)) return false;
        caf::anon_send_exit(named.second.handle, caf::exit_reason::kill);
        return true;
      });
    };
    end_among(hosts_);
    end_among(feeds_);
    end_among(pages_);
    end_among(icons_);
    end_among(image_lookups_);
    end_among(icon_searches_);
    end_among(hub_leases_);
  }

  Workers<HostActor> hosts_{Kind::host, std::bind_front(&Registry::start_host, this)};
  Workers<FeedActor> feeds_{Kind::feed, spawn_feed};
  Workers<PageActor> pages_{Kind::page, spawn_page};
  Workers<IconActor> icons_{Kind::icon, spawn_icon};
  Workers<JobActor> image_lookups_{Kind::image_lookup, spawn_image_lookup};
  Workers<JobActor> icon_searches_{Kind::icon_search, spawn_icon_search};
  Workers<HubLeaseActor> hub_leases_{Kind::hub, spawn_hub_lease};
  std::unordered_map<std::string, Time> quiet_until_;
  Time all_quiet_until_;
  RemoteFetches remote_fetches_{*this};
};

}  // namespace

RegistryActor spawn_registry(const Spawner& spawner) {
  return spawner.spawn<Registry>();
}

}  // namespace serene
