#include <spdlog/spdlog.h>

#include <unordered_map>

#include "actors/runtime/spawn.hpp"
#include "actors/servers/allowance.hpp"
#include "actors/servers/link_watch.hpp"
#include "actors/servers/sites.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// A request that would wait longer is deferred, so that a crowded server takes no room from others.
constexpr std::size_t seconds_queued = 2;
constexpr Duration longest_time_queued = 30s;
constexpr Duration longest_deferral = 10min;
constexpr Duration review_period = 1s;

// Host names that share an address share a server. Each request waits here for its turn at that.
class Servers : public TypedActor<Servers, ServersActor> {
 public:
  Servers(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::servers},
        // A turn that the last such actor gave may end only now.
        last_turn_{std::uint64_t{context->actor_stats.totals(Kind::servers).restarts} << 48U} {}

  Future<Result<ServerAdmission>> on(AwaitServer request) {
    const Promise<Result<ServerAdmission>> answer{*this};
    auto& server = *servers_.try_emplace(request.address).first;
    auto& queue = server.second.queue;
    if (queue.size() >= seconds_queued * share().rate + share().connections &&
        request.urgency != Urgency::someone_waits) {
      answer.set(ServerAdmission{put_off(server)});
    } else {
      const auto rank = std::min(request.urgency, Urgency::scheduled);
      queue.emplace(rank, Waiting{std::move(request.host), answer, now() + longest_time_queued});
      advance(server);
    }
    return answer.future();
  }

  void on(TurnEnded ended) {
    const auto open = turns_.extract(ended.id);
    if (!open) return;
    const auto& [address, host, turn] = open.mapped();
    auto& server = *servers_.find(address);
    server.second.allowance.note_end(turn->sent ? turn->reached_at.load() : now(), now());
    const NoteOverload answer{address, host, turn->load, turn->asked_wait};
    note_load(answer, server.second);
    if (answer.load >= Load::heavy) tell_peers(answer);
    advance(server);
  }

  Nothing on(const NoteOverload& overload) {
    note_load(overload, servers_[overload.address]);
    review_soon();
    return {};
  }

  bool on(const DoubtLink& failure) {
    const bool ours = link_.judge(failure, contacts_->latest, now());
    report_link();
    review_soon();
    return ours;
  }

  std::string on(const ExplainServer& request) {
    if (const auto pause = sites_.pause_of(request.host, now())) return pause->reason.message;
    const auto server = servers_.find(request.address);
    if (server == servers_.end()) return {};
    const auto& [allowance, strain, queue, comeback, wakes_at] = server->second;
    const bool is_crowded = !queue.empty() || comeback > now();
    return is_crowded || strain.level(now()) > 0 ? explain(*server) : "";
  }

 private:
  struct Waiting {
    std::string host;
    Promise<Result<ServerAdmission>> answer;
    Time give_up_at;
  };

  struct Server {
    Allowance allowance;
    Strain strain;
    std::multimap<Urgency, Waiting> queue;
    Time comeback;  // of the latest request that was put off
    Time wakes_at = end_of_time;
  };

  struct OpenTurn {
    std::string address;
    std::string host;
    std::shared_ptr<ServerTurn> turn;
  };

  using Named = std::pair<const std::string, Server>;

  void stop() override {
    contacts_->lost = true;
    node().health.clear(Problem::link_dead);
  }

  Share share() const { return share_of(node().settings(), node().self.name); }

  void advance(Named& named) {
    auto& server = named.second;
    auto& queue = server.queue;
    const auto slowing = server.strain.level(now());
    for (; !queue.empty(); queue.erase(queue.begin())) {
      const auto& next = queue.begin()->second;
      if (auto pause = sites_.pause_of(next.host, now())) {
        pause->reason.message.insert(0, "the host waits for ");
        next.answer.set(ServerAdmission{pause});
      } else if (const auto start = server.allowance.next_start(share(), slowing); start <= now()) {
        server.allowance.note_start(share(), slowing, now());
        next.answer.set(admit(named.first, next.host));
      } else if (next.give_up_at <= now()) {
        next.answer.set(ServerAdmission{put_off(named)});
      } else {
        wake(named, std::min(start, next.give_up_at));
        break;
      }
    }
    review_soon();
  }

  void wake(Named& named, Time time) {
    if (time >= named.second.wakes_at) return;
    named.second.wakes_at = time;
    after(time - now(), [this, address = named.first, time] {
      const auto server = servers_.find(address);
      if (server == servers_.end() || server->second.wakes_at != time) return;
      server->second.wakes_at = end_of_time;
      advance(*server);
    });
  }

  ServerAdmission admit(const std::string& address, const std::string& host) {
    auto turn = std::make_shared<ServerTurn>();
    turn->contacts = contacts_;
    turns_[++last_turn_] = {address, host, turn};
    const auto end_turn = [node = shared_node(), id = last_turn_](void*) {
      node->tell<ServersActor>(TurnEnded{id});
    };
    return {{}, std::move(turn), {nullptr, end_turn}};
  }

  // Those that are put off come back one by one, as fast as the server takes them.
  Deferral put_off(Named& named) {
    auto& comeback = named.second.comeback;
    comeback = std::max(comeback, now() + 1s) + std::max<Duration>(1000ms / share().rate, 1ms);
    if (comeback > now() + longest_deferral) comeback = now() + longest_deferral / 2;
    return {comeback, {ErrorCode::rate_limited, "the host waits for " + explain(named), comeback}};
  }

  std::string explain(const Named& named) const {
    if (named.second.strain.level(now()) > 0) {
      return fmt::format(
          "its server at {}, which is slowed because several of its names are overloaded",
          named.first);
    }
    const auto& limits = node().settings().fetch;
    return fmt::format(
        "its server at {}, whose names together get at most {} requests at once and {} a second",
        named.first, limits.address_connections, limits.address_rate);
  }

  void note_load(const NoteOverload& answer, Server& server) {
    if (answer.load == Load::bearable) server.strain.note_good_answer();
    if (answer.load >= Load::heavy) server.strain.note_overload(answer.host, now());
    if (!sites_.note(answer.host, answer.load, answer.asked_wait, now())) return;
    spdlog::warn("site_paused site={} until={}", in_quotes(site_of(answer.host)),
                 to_rfc3339(sites_.pause_of(answer.host, now()).value().until));
  }

  // The other names of a site are spread over the nodes. One that misses this learns it by itself.
  void tell_peers(const NoteOverload& overload) {
    for (const auto& peer : node().settings().nodes) {
      if (peer.name != node().self.name && node().clustered())
        std::ignore = ask_node(peer.name, overload, node().environment.timing.reply);
    }
  }

  void report_link() {
    if (link_.is_dead() == node().health.has(Problem::link_dead)) return;
    const auto* const problem =
        "its link seems dead, since unrelated hosts have all stopped connecting";
    node().health.report(Problem::link_dead, link_.is_dead() ? problem : "");
    link_.is_dead() ? spdlog::error("link_dead") : spdlog::info("link_back");
  }

  void review_soon() { review_alarm_.set(now() + review_period); }

  void review() {
    link_.review(contacts_->latest, now());
    report_link();
    sites_.forget_calm_ones(now());
    std::erase_if(servers_, [time = now()](const Named& each) {
      const auto& [allowance, strain, queue, comeback, wakes_at] = each.second;
      return queue.empty() && comeback <= time && allowance.is_unused(time) &&
             strain.has_worn_off(time);
    });
    if (link_.is_dead()) return review_soon();
    if (!servers_.empty() || !sites_.empty()) review_alarm_.set(now() + 1min);
  }

  std::unordered_map<std::string, Server> servers_;  // by address
  std::unordered_map<std::uint64_t, OpenTurn> turns_;
  std::uint64_t last_turn_;
  Sites sites_;
  LinkWatch link_;
  std::shared_ptr<ServerContacts> contacts_ = std::make_shared<ServerContacts>();
  Alarm review_alarm_{*this, [this] { review(); }};
};

}  // namespace

ServersActor spawn_servers(const Spawner& spawner) {
  return spawner.spawn<Servers>();
}

}  // namespace serene
