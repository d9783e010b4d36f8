#include <spdlog/spdlog.h>

#include <algorithm>
#include <list>

#include "actors/host/addresses.hpp"
#include "actors/host/controls.hpp"
#include "actors/host/days.hpp"
#include "actors/host/host_name.hpp"
#include "actors/host/http_request.hpp"
#include "actors/host/nearly_due.hpp"
#include "actors/host/outcome.hpp"
#include "actors/host/pacer.hpp"
#include "actors/runtime/spawn.hpp"
#include "formats/http/headers.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// A request that would wait longer is deferred: its job stays on disk, and its actor ends.
constexpr Duration longest_foreseen_wait = 2 * promised::longest_poll_crawl_delay;
constexpr Duration longest_time_queued = 5min;
constexpr std::size_t most_queued_per_urgency = 256;
constexpr Duration retry_soon = 5s;
constexpr Duration confirmation_timeout = 3s;
// A publisher should not have to keep a connection open through a long Crawl-delay.
constexpr Duration longest_idle_connection = 5s;

// In requests: how far the figures that `host` shows may fall back when the shard moves.
constexpr std::uint64_t copy_every = 16;

// All in a record that can hold a request back, bar the spacing after the last one.
std::string waits_in(HostRecord record) {
  record.expires_at = record.concealing_since = record.last_end = record.last_background_end = {};
  record.requests = record.background_passed_over = 0;
  record.recent.clear();
  record.today.clear();
  record.address.clear();
  for (auto& known : record.delays)
    known.confirmed_at = std::chrono::floor<std::chrono::days>(known.confirmed_at);
  return encode(record);
}

// The only way to the network for one host. Its mailbox orders everything, so it needs no lock.
// It saves its record before each answer, and so can end as soon as nothing is queued.
class Host : public TypedActor<Host, HostActor> {
 public:
  Host(caf::actor_config& config, const std::shared_ptr<Context>& context, const std::string& host,
       Time quiet_until)
      : TypedActor{config, context, Kind::host, host},
        shard_{shard_of(host)},
        quiet_until_{quiet_until} {}

  Future<Result<Fetched>> on(Fetch fetch) {
    const Promise<Result<Fetched>> answer{*this};
    const bool reloaded = std::exchange(settings_, &node().settings()) != &node().settings();
    if (reloaded && pacer_) pacer_->set_gap(load_gap_and_pause());
    const auto urgency = policy_of(fetch.purpose).urgency;
    const auto rivals = std::ranges::count(queue_, urgency, &Waiting::urgency);
    // robots.txt is never turned away, since the queue may be waiting for it.
    if (std::cmp_greater_equal(rivals, most_queued_per_urgency) && !fetch.for_robots) {
      return at_once<Result<Fetched>>(Fetched{busy()});
    }
    const bool exempt =
        fetch.for_robots || policy_of(fetch.purpose).disallow == Disallow::unchecked;

    queue_.push_back({++last_id_, std::move(fetch), answer, urgency, now() + longest_time_queued,
                      exempt ? Robots::allowed : Robots::unasked});
    advance();
    return answer.future();
  }

  Nothing on(const ReviewControls& /*review*/) {
    if (pacer_) pacer_->set_gap(load_gap_and_pause());
    advance();
    return {};
  }

 private:
  enum class Robots : std::uint8_t { unasked, asked, allowed };

  struct Waiting {
    std::uint64_t id = 0;
    Fetch fetch;

    Promise<Result<Fetched>> answer;
    Urgency urgency;
    Time give_up_at;
    Robots robots;
  };

  using Place = std::list<Waiting>::iterator;

  void stop() override { *stopped_until_ = end_of_time; }

  Pacer& pacer() {
    if (pacer_) return *pacer_;
    auto record =
        node().store.read<HostRecord>(shard_, Table::host, subject()).value_or(HostRecord{});
    if (record.concealing_since == Time{}) record.concealing_since = now();
    // Most requests leave the shard's version as it is, so its clock has no note of their times.
    record.last_end = std::min(record.last_end, now());
    record.last_background_end = std::min(record.last_background_end, now());
    const Time serving_since = node().ownership.serving_since(shard_);
    // The link that could not reach the host may have been an earlier owner's (R19).
    if (record.unreached_since != Time{} && record.unreached_since < serving_since)
      record.unreached_since = now();
    saved_waits_ = waits_in(record);
    return pacer_.emplace(std::move(record), load_gap_and_pause(),
                          std::max(quiet_until_, serving_since));
  }

  Gap load_gap_and_pause() {
    const auto controls = controls_in_force(node().store, subject());
    *stopped_until_ = controls.paused_until;
    return gap_for(controls, node().settings(), subject());
  }

  void save() {
    Change change{shard_};
    const auto& record = pacer().record();
    // A successor treats every host as just contacted, so it needs the record only for its waits.
    const auto waits = waits_in(record);
    change.replicated =
        std::exchange(saved_waits_, waits) != waits || record.requests % copy_every == 1;
    archive_past_days(pacer().today(), node().store, change, subject(), now());
    change.put(Table::host, subject(), record);
    if (record.paused_until > now())
      change.put(Table::throttled, subject(), Expiring{record.paused_until});
    value_or_throw(node().store.write(std::move(change)));
  }

  Deferral busy() const {
    return {now() + retry_soon,
            {ErrorCode::rate_limited, "the host has too many requests waiting", now() + 1min}};
  }

  std::optional<Deferral> reason_to_defer(const Waiting& waiting) {
    const auto start = pacer().earliest_start(waiting.fetch.purpose);
    if (const Time until = *stopped_until_; now() < until) {
      return Deferral{until,
                      {ErrorCode::host_paused, "an operator has paused " + subject(),
                       until < end_of_time ? std::optional{until} : std::nullopt}};
    }
    if (!node().ownership.may_start(shard_, now())) {
      const auto why = node().blocked_reason().value_or("the shard is moving between nodes");
      return Deferral{now() + retry_soon, {ErrorCode::out_of_reach, why}};
    }
    // Another node's job, or a first add, does not pass this node's scheduler.
    if (auto why = node().environment.disk.blocked_reason()) {
      return Deferral{now() + retry_soon, {ErrorCode::unavailable, std::move(*why)}};
    }
    if (auto deferral = pacer().reason_to_defer(waiting.fetch, now())) return deferral;
    if (server_deferral_ && now() < server_deferral_->until &&
        waiting.urgency != Urgency::someone_waits)
      return *server_deferral_;
    // The verdict of robots.txt may be a failure, which must not be lost.
    if (start > now() + longest_foreseen_wait && waiting.robots != Robots::asked) {
      return Deferral{start, {ErrorCode::rate_limited, "the host asks for a long delay", start}};
    }
    const bool withdrawn = waiting.fetch.withdrawn && *waiting.fetch.withdrawn;
    return withdrawn || now() >= waiting.give_up_at ? std::optional{busy()} : std::nullopt;
  }

  // Sends back what cannot be served soon, and starts the request whose turn it is.
  void advance() {
    queue_.remove_if([&](const Waiting& waiting) {
      const auto deferral = reason_to_defer(waiting);
      if (deferral) waiting.answer.set(Fetched{deferral});
      return deferral.has_value();
    });
    if (!sending_) serve_next();
    live().queued = queue_.size();
    live().in_flight = sending_;
  }

  void serve_next() {
    const auto rank = [&](const Waiting& waiting) {
      const bool starving =
          waiting.urgency == Urgency::background && pacer().background_is_starving();
      return std::tuple{!waiting.fetch.for_robots, starving ? Urgency::scheduled : waiting.urgency,
                        !starving};
    };
    auto next = queue_.end();
    bool background_is_ready = false;
    for (auto place = queue_.begin(); place != queue_.end(); ++place) {
      if (const auto start = pacer().earliest_start(place->fetch.purpose); start > now()) {
        alarm_.set(start);
        continue;
      }
      background_is_ready |= place->urgency == Urgency::background;
      if (next == queue_.end() || rank(*place) < rank(*next)) next = place;
    }
    if (next == queue_.end() || next->robots == Robots::asked) return;
    if (next->robots == Robots::unasked) return in_background(consult_robots(*next));
    pacer().note_turn(next->fetch.purpose, background_is_ready);
    invariant(!sending_, "a host's actor makes one request at a time");
    auto waiting = std::move(*next);
    queue_.erase(next);
    in_background(serve(std::move(waiting)));
  }

  // Only the request whose turn has come asks the robots actor. Its verdict is thus fresh, and a
  // missing robots.txt can be fetched at once, through this same queue.
  Task<> consult_robots(Waiting& waiting) {
    waiting.robots = Robots::asked;
    const auto id = waiting.id;
    const auto origin = waiting.fetch.url.origin();
    const auto verdict = co_await ask(CheckRobots{waiting.fetch.url, waiting.fetch.purpose});
    // The delay holds for the whole host, even if the request has been sent back meanwhile.
    if (verdict && !verdict->deferral &&
        pacer().learn_crawl_delay(origin, verdict->crawl_delay, now()))
      save();
    if (const auto place = std::ranges::find(queue_, id, &Waiting::id); place != queue_.end())
      obey(place, verdict);
    advance();
  }

  void obey(Place place, const Result<RobotsVerdict>& verdict) {
    const bool decided = verdict && !verdict->deferral;
    if (decided && verdict->allowed) {
      place->robots = Robots::allowed;
      return;
    }
    if (decided) {
      place->answer.set(
          fail(ErrorCode::robots_disallowed,
               fmt::format("{}/robots.txt disallows {} for {}", place->fetch.url.origin(),
                           url_of(place->fetch.shown_url()).path(), node().settings().bot.name)));
    } else if (!verdict && is_silence(verdict.error()) &&
               place->fetch.purpose != Purpose::first_add) {
      place->answer.set(fail(verdict.error().code, verdict.error().message));
    } else {
      place->answer.set(verdict.map([](const auto& open) { return Fetched{open.deferral}; }));
    }
    queue_.erase(place);
  }

  Task<> serve(Waiting waiting) {
    sending_ = true;
    const auto& fetch = waiting.fetch;
    const auto began = now();
    if (const auto found = co_await resolve(fetch)) {
      const auto addresses = addresses_to_try(*found, pacer().record().address);
      for (const auto& address : addresses) {
        if (co_await try_address(waiting, address, &address == &addresses.back())) break;
      }
    } else {
      conclude(waiting, fail(found.error()), now() - began);
    }
    sending_ = false;
    advance();
  }

  Future<Result<std::vector<IpAddress>>> resolve(const Fetch& fetch) {
    using Found = Result<std::vector<IpAddress>>;
    if (const auto literal = IpAddress::parse(without_brackets(fetch.url.host())))
      return at_once<Found>(std::vector{*literal});
    return wait_for<Found>([&](auto done) {
      node().environment.transport.resolve(request_for(fetch, {}), std::move(done));
    });
  }

  // Answers the request, unless it gives false because the next address is worth trying.
  Task<bool> try_address(const Waiting& waiting, IpAddress address, bool is_last) {
    // `host` can then say what the request waits for.
    if (pacer().record().address != address.text()) {
      pacer().note_address(address.text(), now());
      save();
    }
    const auto admission = co_await ask(AwaitServer{address.text(), subject(), waiting.urgency});
    if (!admission || admission->deferral) {
      wait_for_server(waiting, admission);
      co_return true;
    }
    const auto signature = co_await clear_to_send(waiting);
    if (!signature) co_return true;
    const auto began = now();
    auto outcome = co_await send(waiting.fetch, *signature, address, is_last, *admission);

    auto& turn = *admission->turn;
    if (!is_last && failed_to_connect(outcome, turn)) co_return false;
    turn.load = load_shown_by(waiting.fetch, outcome, turn);
    if (outcome)
      turn.asked_wait = retry_after(*outcome, node().environment.clock.wall()).value_or(0ms);
    if (co_await may_be_our_link(waiting, outcome, turn, began)) {
      outcome = fail(ErrorCode::unavailable,
                     "this node's own link may be at fault: " + outcome.error().message);
    }
    if ((waiting.fetch.for_robots || waiting.fetch.purpose == Purpose::first_add) &&
        turn.reached_at.load() == Time{} && failed_to_connect(outcome, turn))
      outcome.error().retry_at = now();
    conclude(waiting, std::move(outcome), now() - began);
    co_return true;
  }

  // The rest of the queue would meet the same server.
  void wait_for_server(const Waiting& waiting, const Result<ServerAdmission>& admission) {
    server_deferral_ = std::make_unique<Deferral>(
        admission ? *admission->deferral : Deferral{now() + retry_soon, admission.error()});

    waiting.answer.set(Fetched{*server_deferral_});
  }

  // R19.
  Task<bool> may_be_our_link(const Waiting& waiting, const Result<HttpResponse>& outcome,
                             const ServerTurn& turn, Time began) {
    const bool reached = turn.reached_at.load() != Time{};
    const bool unreached = !reached && failed_to_connect(outcome, turn);
    if (reached) pacer().note_reached();
    if (!unreached && (outcome || outcome.error().code != ErrorCode::timeout)) co_return false;
    // Whoever waits gets an answer at once, and may have mistyped the host.
    const bool is_tried_again = unreached && waiting.urgency != Urgency::someone_waits;
    const auto witness = is_tried_again ? pacer().note_unreached(now()) : Witness::none;
    DoubtLink failure{pacer().record().address, subject(), began, witness};
    if (reached) failure.connected_at = turn.reached_at.load();
    const auto ours = co_await ask(std::move(failure));
    co_return ours == true || (is_tried_again && pacer().has_just_become_unreachable(began));
  }

  void conclude(const Waiting& waiting, Result<HttpResponse> outcome, Duration took) {
    note_end(waiting.fetch, outcome, took);
    waiting.answer.set(std::move(outcome).map(
        [](HttpResponse&& response) { return Fetched{.response = std::move(response)}; }));
  }

  // Gives the request's signature, or else answers it with a deferral.
  Task<std::optional<Headers>> clear_to_send(const Waiting& waiting) {
    const auto& fetch = waiting.fetch;
    auto signature = co_await ask(Sign{.url = fetch.url, .post = !fetch.form.empty()});
    Result<bool> wanted = true;
    if (signature && !fetch.asker.empty())
      wanted = co_await ask_node(fetch.asker, ConfirmFetch{fetch.fetch_id}, confirmation_timeout);
    auto deferral = wanted == true ? reason_to_defer(waiting) : busy();
    if (!deferral && signature) co_return std::move(*signature);
    if (!deferral) deferral = Deferral{now() + retry_soon, signature.error()};
    waiting.answer.set(Fetched{deferral});
    co_return std::nullopt;
  }

  HttpRequest request_for(const Fetch& fetch, const Headers& signature) const {
    return http_request_for(fetch, signature, node().settings().bot, node().self);
  }

  bool is_followed_soon(const Fetch& fetch) {
    const auto comes_soon = [&](Purpose purpose) {
      return pacer().spacing(purpose) <= longest_idle_connection;
    };
    const bool is_queued = std::ranges::any_of(queue_, [&](const Waiting& other) {
      return other.fetch.url.authority() == fetch.url.authority() &&
             comes_soon(other.fetch.purpose);
    });
    // Only a handshake is worth a look at the store.
    return is_queued || (fetch.url.secure() && comes_soon(Purpose::poll) &&
                         has_poll_nearly_due(node().store, fetch, now(), longest_idle_connection));
  }

  Future<Result<HttpResponse>> send(const Fetch& fetch, const Headers& signature,
                                    const IpAddress& address, bool is_last,
                                    const ServerAdmission& admission) {
    auto request = request_for(fetch, signature);
    direct(request, address, is_last, admission.turn,
           [node = shared_node()] { return node->now(); });
    request.keep_connection = is_followed_soon(fetch);
    request.permitted = [node = shared_node(), shard = shard_, stopped_until = stopped_until_,
                         contacts = admission.turn->contacts] {
      const auto time = node->now();
      return !node->halted() && !contacts->lost && time >= stopped_until->load() &&
             node->ownership.may_continue(shard, time);
    };
    ++node().counters.requests;
    ++node().ownership.in_flight(shard_);
    node().open_requests.begin(subject());
    const Promise<Result<HttpResponse>> ended{*this};
    node().environment.transport.send(
        std::move(request), [node = shared_node(), shard = shard_, host = subject(),
                             hold = admission.hold, resume = setter_of(ended)](auto outcome) {
          node->open_requests.end(host);
          resume(std::move(outcome));
          --node->ownership.in_flight(shard);
        });
    return ended.future();
  }

  void note_end(const Fetch& fetch, const Result<HttpResponse>& outcome, Duration took) {
    keep_evidence(fetch, outcome, took);
    pacer().note_end(fetch, outcome, now(), node().environment.clock.wall());
    if (const auto& record = pacer().record(); record.paused_until > now()) {
      spdlog::warn("host_paused host={} until={} reason={}", in_quotes(subject()),
                   to_rfc3339(record.paused_until), in_quotes(record.pause_reason));
    }
    save();
  }

  void keep_evidence(const Fetch& fetch, const Result<HttpResponse>& outcome, Duration took) {
    const int status = outcome ? outcome->status : 0;
    const auto bytes = outcome ? outcome->body.size() : 0;
    const auto purpose = name_of(fetch.purpose, fetch.for_robots);
    node().counters.request_time.add(took);
    count_request(pacer().today(), {day_of(now()), fetch.for_robots ? Purpose::poll : fetch.purpose,
                                    fetch.for_robots, status, 1, bytes});
    if (spdlog::should_log(spdlog::level::debug))
      spdlog::debug("request purpose={} url={} status={}", purpose, in_quotes(fetch.shown_url()),
                    status);
    if (!node().request_log.is_on()) return;
    node().request_log.write(
        {node().environment.clock.wall() - took, node().self.name, purpose, fetch.shown_url(),
         status, outcome ? std::nullopt : std::optional{outcome.error().code}, took, bytes});
  }

  Shard shard_;
  Time quiet_until_;
  const Settings* settings_ = nullptr;  // those that the gap was last read from
  std::optional<Pacer> pacer_;  // loaded in the actor's own turn, where a failure is contained
  // An operator's pause. The transport reads it too, to stop a request that is under way.
  std::shared_ptr<std::atomic<Time>> stopped_until_ = std::make_shared<std::atomic<Time>>();
  std::string saved_waits_;
  std::list<Waiting> queue_;
  std::unique_ptr<Deferral> server_deferral_;
  bool sending_ = false;
  std::uint64_t last_id_ = 0;
  Alarm alarm_{*this, [this] { advance(); }};
};

}  // namespace

HostActor spawn_host(const Spawner& spawner, const std::string& host, Time quiet_until) {
  return spawner.spawn<Host>(host, quiet_until);
}

}  // namespace serene
