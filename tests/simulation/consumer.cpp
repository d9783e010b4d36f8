#include "tests/simulation/consumer.hpp"

namespace serene::simulation {
namespace {

constexpr auto consumer_name = "reader";

}  // namespace

Consumer::Consumer(World& world, Cluster& cluster, std::vector<std::string> feeds)
    : world_{world}, cluster_{cluster}, feeds_{std::move(feeds)} {
  const auto& scenario = world.scenario;
  leaves_at_ = world.now() + world.dice.between(scenario.length / 10, scenario.length * 2 / 3);
  // Two feeds are left for previews.
  for (std::size_t index = 2; index < feeds_.size(); ++index) {
    world.after(world.dice.between(0ms, scenario.length / 50), [this, index] {
      if (!busy_.contains(feeds_[index]))
        call(index % 3 == 0 ? "import" : "subscribe", feeds_[index]);
    });
  }
  world.now_and_then(scenario.between_calls, [this] { use_some_feed(); });
  world.now_and_then(scenario.between_reads, [this] {
    const auto away = world_.now() - leaves_at_;
    if (away < 0ms || away > world_.scenario.consumer_absence) read([](bool) {});
  });
}

void Consumer::use_some_feed() {
  auto& dice = world_.dice;
  const auto index = dice.below(feeds_.size());
  const auto& feed = feeds_[index];
  if (busy_.contains(feed)) return;
  constexpr std::array uses{"refresh", "refresh", "refresh", "preview", "subscribe", "unsubscribe"};
  std::string name = dice.one_of(uses);
  if (!subscribed_.contains(feed)) name = index < 2 || dice.percent(20) ? "preview" : "subscribe";
  call(name, feed);
  // Two readers want the same feed at once (P15).
  if ((name == "subscribe" || name == "preview") && dice.percent(30)) call(name, feed);
}

void Consumer::call(const std::string& name, const std::string& feed) {
  busy_.insert(feed);
  TextCommand command{name, {{"url", feed}}};
  if (name == "import") command = {.name = name, .urls = {feed}};
  cluster_.execute(command, [=, this, at = world_.stamp()](const std::optional<TextReply>& reply) {
    const auto error = error_in(reply);
    const bool fetched = error.empty() && name == "preview" &&
                         reply->rows.at(0).starts_with(R"({"from_store":false)");
    world_.log.calls.push_back({at, world_.stamp(), name, feed, error, !fetched});
    busy_.erase(busy_.find(feed));
    if (name == "unsubscribe") subscribed_.erase(feed);
    if ((name == "subscribe" || name == "import") && error.empty()) subscribed_.insert(feed);
    // Someone else wants the feed while the outcome is still in doubt.
    if (name == "unsubscribe" && error == "unavailable") call("subscribe", feed);
  });
}

void Consumer::note_read(audit::Seconds at, const std::optional<TextReply>& page, bool stray) {
  const bool answered = error_in(page).empty();
  world_.log.reads.push_back({.at = at,
                              .end = world_.stamp(),
                              .events = answered ? page->rows.size() : 0,
                              .complete = answered && page->warnings.empty(),
                              .stray = stray});
}

void Consumer::read_under_wrong_name() {
  cluster_.execute({"events", {{"consumer", "raeder"}}},
                   [this, at = world_.stamp()](const auto& page) { note_read(at, page, true); });
}

void Consumer::read(const std::function<void(bool)>& then) {
  const TextCommand events{"events", {{"consumer", consumer_name}, {"limit", "60"}}};
  cluster_.execute(events, [this, then, at = world_.stamp()](const std::optional<TextReply>& page) {
    note_read(at, page, false);
    if (!error_in(page).empty()) return then(false);
    if (page->rows.empty()) return then(page->warnings.empty());
    for (const auto& row : page->rows) {
      world_.log.deliveries.push_back(audit::read_delivery(world_.stamp(), row));
    }
    const TextCommand ack{"ack", {{"consumer", consumer_name}, {"receipt", page->cursor}}};
    // A late acknowledgement may reach a shard's next owner.
    const auto delay =
        world_.dice.percent(20) ? world_.dice.between(0ms, 4 * cluster_.lease()) : 0ms;
    world_.after(delay, [this, ack, then] {
      cluster_.execute(ack, [this, then](const std::optional<TextReply>& reply) {
        error_in(reply).empty() ? read(then) : then(false);
      });
    });
  });
}

void Consumer::catch_up(const Action& then) {
  read([this, then](bool caught_up) {
    // A call is logged when it ends, and explains no request until then.
    caught_up&& busy_.empty() ? then()
                              : world_.after(cluster_.lease(), [this, then] { catch_up(then); });
  });
}

}  // namespace serene::simulation
