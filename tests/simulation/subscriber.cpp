#include "tests/simulation/subscriber.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <array>

#include "tests/audit/web.hpp"

namespace serene::simulation {
namespace {

// So many feeds are left for previews.
constexpr std::size_t never_subscribed = 2;

const auto credentials = fmt::format(R"({{"bearer": "{}"}})", bearer_token);

}  // namespace

Subscriber::Subscriber(World& world, Cluster& cluster, Faults& faults, Publishers& publishers)
    : world_{world},
      cluster_{cluster},
      faults_{faults},
      publishers_{publishers},
      feeds_{publishers.feed_urls()} {
  for (std::size_t index = never_subscribed; index < feeds_.size(); ++index) {
    world.after(world.dice.between(0ms, world.scenario.length / 50), [this, index] {
      if (!busy_.contains(feeds_[index]))
        call(index % 3 == 0 ? "import" : "subscribe", feeds_[index]);
    });
  }
  world.now_and_then(world.scenario.between_calls, [this] { use_some_feed(); });
  // So that the platform's names all fall due together.
  world.now_and_then(10 * world.scenario.between_calls, [this] {
    for (const auto& feed : std::set{subscribed_}) {
      if (audit::split_url(feed).host.ends_with(platform) && !busy_.contains(feed))
        call("refresh", feed);
    }
  });
  // A user who looks just after a poll sees what has had the least time to be copied.
  publishers.on_news_served = [this](const std::string& feed) {
    if (world_.ending() || world_.dice.percent(40)) return;
    if (faults_.aim_at_news(audit::split_url(feed).host) || world_.dice.percent(5))
      publishers_.correct_soon(feed);
    world_.after(world_.dice.between(20ms, 100ms), [this, feed] { list_entries(feed); });
  };
}

void Subscriber::use_some_feed() {
  auto& dice = world_.dice;
  const auto index = dice.below(feeds_.size());
  const auto& feed = feeds_[index];
  if (busy_.contains(feed)) return;
  constexpr std::array uses{"refresh", "refresh", "set", "preview", "subscribe", "unsubscribe"};
  std::string name = dice.one_of(uses);
  if (!subscribed_.contains(feed)) name = dice.percent(50) ? "import" : "subscribe";
  if (index < never_subscribed || dice.percent(5)) name = "preview";
  if (name == "preview" && name_of(feed) != feed) return;
  call(name, feed);
  // Two readers want the same feed at once (P15).
  if ((name == "subscribe" || name == "preview") && dice.percent(30)) call(name, feed);
}

std::string Subscriber::name_of(const std::string& feed) const {
  if (!world_.log.setup.private_feeds.contains(feed)) return feed;
  return cluster_.private_name(feed, std::string{"Bearer "} + bearer_token);
}

// These two add to the call what they ask for.
TextCommand Subscriber::command_for(audit::Call& call) {
  auto& dice = world_.dice;
  if (call.name == "import") return {.name = call.name, .urls = {import_line(call)}};
  TextCommand command{call.name, {{"url", name_of(call.url)}}};
  if (call.name == "subscribe" && name_of(call.url) != call.url)
    command.arguments = {{"url", call.url}, {"auth", credentials}};
  if (call.name == "set" || (call.name == "subscribe" && dice.percent(20))) {
    const auto& setup = world_.log.setup;
    const std::array intervals{setup.shortest_interval, 2 * setup.min_interval};
    const std::array priorities{"low", "normal", "high"};
    if (call.name == "subscribe" || dice.percent(70)) call.min_interval = dice.one_of(intervals);
    command.arguments["min_interval"] =
        call.min_interval > 0 ? fmt::format("{}s", call.min_interval) : "null";
    command.arguments["priority"] = dice.one_of(priorities);
  }
  return command;
}

std::string Subscriber::import_line(audit::Call& call) {
  auto line = fmt::format(R"({{"url": "{}")", call.url);
  if (name_of(call.url) != call.url) line += R"(, "auth": )" + credentials;
  if (world_.dice.percent(25)) return line + "}";
  auto [etag, ids] = publishers_.known_of(call.url);
  line += fmt::format(R"(, "etag": {:?}, "known_ids": ["{}"]}})", etag, fmt::join(ids, R"(", ")"));
  call.etag = std::move(etag);
  call.known_ids = std::move(ids);
  return line;
}

void Subscriber::call(const std::string& name, const std::string& feed) {
  busy_.insert(feed);
  audit::Call call{.at = world_.stamp(), .name = name, .url = feed};
  const auto command = command_for(call);
  if (name == "import" || name == "unsubscribe") faults_.aim_at(audit::split_url(feed).host);
  const auto asked = world_.dice.below(node_count);
  call.node = std::to_string(asked);
  const auto note = [=, this](const std::optional<TextReply>& reply) {
    auto& ended = world_.log.calls.emplace_back(call);
    const auto error = ended.error = error_in(reply);
    ended.end = world_.stamp();
    ended.from_store = !error.empty() || name != "preview" ||
                       !reply->rows.at(0).starts_with(R"({"from_store":false)");
    busy_.erase(busy_.find(feed));
    if (name == "unsubscribe") subscribed_.erase(feed);
    if ((name == "subscribe" || name == "import") && error.empty()) subscribed_.insert(feed);
    // Someone else wants the feed while the outcome is still in doubt.
    if (name == "unsubscribe" && error == "unavailable") this->call("subscribe", feed);
  };
  cluster_.execute(command, note, asked);
}

void Subscriber::list_entries(const std::string& feed) {
  const auto note = [=, this](const std::optional<TextReply>& reply) {
    if (!error_in(reply).empty()) return;
    for (const auto& row : reply->rows)
      world_.log.listings.push_back(audit::read_listing(world_.stamp(), feed, row));
  };
  cluster_.execute({"entries", {{"url", name_of(feed)}}}, note,
                   cluster_.owner_of(audit::split_url(feed).host));
}

}  // namespace serene::simulation
