#include "tests/simulation/consumer.hpp"

#include <fmt/format.h>
#include <algorithm>

namespace serene::simulation {
namespace {

constexpr auto consumer_name = "reader";

}  // namespace

// One page for each worker, all from one node. The log has them as one read.
struct Consumer::Round {
  audit::Read read;
  Done then;
  std::size_t reading = 0;
  std::size_t working = 0;  // reading or acknowledging
  bool failed = false;
};

Consumer::Consumer(World& world, Cluster& cluster)
    : world_{world}, cluster_{cluster}, workers_{1 + world.dice.below(3)} {
  const auto& scenario = world.scenario;
  for (const auto& url : world.log.setup.private_feeds)
    private_feeds_[cluster.private_name(url, std::string{"Bearer "} + bearer_token)] = url;
  world.after(world.dice.between(scenario.length / 10, scenario.length * 2 / 3),
              [&] { stay_away(scenario.consumer_absence); });
  world.now_and_then(scenario.length / 10,
                     [&] { stay_away(world.dice.between(0ms, 10 * scenario.between_reads)); });
  world.now_and_then(scenario.between_reads, [this] {
    if (world_.now() >= away_until_) read([](bool) {});
  });
}

void Consumer::stay_away(Duration length) {
  if (has_acknowledged_) away_until_ = std::max(away_until_, world_.now() + length);
}

void Consumer::read_under_wrong_name() {
  cluster_.execute({"events", {{"consumer", "raeder"}}}, [](const auto& /*unread*/) {});
}

void Consumer::read(const Done& then) {
  const auto node = world_.dice.below(node_count);
  const auto round = std::make_shared<Round>(
      Round{{.at = world_.stamp(), .node = std::to_string(node)}, then, workers_, workers_});
  for (std::size_t worker = 1; worker <= workers_; ++worker) {
    TextCommand events{"events", {{"consumer", consumer_name}, {"limit", "60"}}};
    if (workers_ > 1) events.arguments["partition"] = fmt::format("{}/{}", worker, workers_);
    cluster_.execute(events, [this, round](const auto& page) { take(round, page); }, node);
  }
}

void Consumer::take(const std::shared_ptr<Round>& round, const std::optional<TextReply>& page) {
  const bool answered = error_in(page).empty();
  round->read.end = world_.stamp();
  round->read.events += answered ? page->rows.size() : 0;
  round->read.complete &= answered && page->warnings.empty();
  if (--round->reading == 0) world_.log.reads.push_back(round->read);
  if (!answered || page->rows.empty()) return leave(*round, !answered);

  for (const auto& row : page->rows) {
    auto& event = world_.log.deliveries.emplace_back(audit::read_delivery(world_.stamp(), row));
    event.asked = round->read.at;
    if (private_feeds_.contains(event.feed_url)) event.feed_url = private_feeds_.at(event.feed_url);
    if (event.logged < in_seconds(VirtualTime::start.time_since_epoch()))
      event.logged += in_seconds(unset_clock);
  }
  const TextCommand ack{"ack", {{"consumer", consumer_name}, {"receipt", page->cursor}}};
  // A late acknowledgement may reach a shard's next owner.
  const auto delay = world_.dice.percent(20) ? world_.dice.between(0ms, 4 * cluster_.lease()) : 0ms;
  world_.after(delay, [this, ack, round] {
    cluster_.execute(ack, [this, round](const auto& reply) {
      has_acknowledged_ |= error_in(reply).empty();
      leave(*round, !error_in(reply).empty());
    });
  });
}

void Consumer::leave(Round& round, bool failed) {
  round.failed |= failed;
  if (--round.working > 0) return;
  if (round.failed || round.read.events == 0)
    return round.then(!round.failed && round.read.complete);
  read(round.then);
}

void Consumer::catch_up(const Action& then) {
  read([this, then](bool caught_up) {
    caught_up ? then() : world_.after(cluster_.lease(), [this, then] { catch_up(then); });
  });
}

}  // namespace serene::simulation
