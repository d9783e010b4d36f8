#include "tests/support/waits.hpp"

#include "messages/commands/feeds.hpp"
#include "messages/commands/mirror.hpp"
#include "tests/actors/fixture.hpp"

namespace serene {
namespace {

class Waits : public NodeTest {
 protected:
  // Requests that overlap at one feed, and a second address of it.
  void use_a_feed(const std::string& url, const std::string& alias) {
    web.serve_in_turn(url, {rss(item("1")), rss(item("2")), rss(item("3")), rss(item("4")),
                            rss(item("5")), rss(item("6"))});
    web.serve(alias, redirect(301, url + "/moved"));
    web.serve(alias + "/too", redirect(301, url + "/moved"));
    web.serve(url + "/moved", rss());
    std::vector<Pending> pending;
    const auto send = [&](const std::string& command, Duration then) {
      pending.push_back(begin({command, {{"url", url}}}));
      run_for(then);
    };
    send("subscribe", 0s);
    send("preview", 1min);
    send("refresh", 3s);
    send("preview", 0s);
    send("unsubscribe", 0s);
    send("subscribe", 0s);
    run_for(2min);
    send("refresh", 3s);
    send("unsubscribe", 0s);
    pending.push_back(begin({.name = "import", .urls = {url}}));
    for (const auto& each : pending) await(each);  // which fails if no answer comes
    std::ignore = check(url);
    subscribe(alias);
    subscribe(alias + "/too");
    for (const auto& each : {url, alias, alias + "/too"}) about(each, "unsubscribe");
  }

  void await_answer(const Command& command) {
    const auto answered = std::make_shared<bool>();
    node().run(command, [answered](const auto& /*reply*/) { *answered = true; });
    time.run_until([&] { return *answered; }, 5min);
    EXPECT_TRUE(*answered) << command.name;
  }

  // What a storm's operator never does, and a feed of the mirror that nobody reads.
  void steer(const std::string& url) {
    web.serve(url, rss());
    subscribe(url);
    await_answer(command_of(AddFeeds{.urls = {Url::parse(url).value()}}));
    row("pause", {{"all", "true"}});
    row("resume", {{"all", "true"}});
    rows("settings");
    rows("log-level", {{"level", "off"}});
    rows("events", {{"feed", url}});
    feed(url + "/unknown");
    await_answer(command_of(RemoveFeeds{{Url::parse(url).value()}}));
    await_answer(command_of(AddToMirror{Url::parse(url).value(), "reader"}));
    run_for(33 * one_day);
  }

  std::size_t feed_actors() {
    std::size_t count = 0;
    node().actor_stats().for_each(Kind::feed, [&](const auto& /*actor*/) { ++count; });
    return count;
  }
};

TEST_F(Waits, AnActorOfASingleNodeMayEndAtAnyOfThem) {
  parser.delay = 10s;
  std::set<Wait> ended_at;
  bool ended_one = true;
  const WaitWatcher watcher{[&](Actor& /*actor*/, const Wait& wait) {
    if (ended_one || wait.kind == Kind::supervisor) return false;
    return ended_one = ended_at.insert(wait).second;
  }};
  for (int round = 0; std::exchange(ended_one, false); ++round) {
    const auto name = std::to_string(round);
    use_a_feed("https://site" + name + ".test/feed", "https://alias" + name + ".test/feed");
    run_for(20min);
    // The registry lets a feed's actor go only when it has answered every request.
    ASSERT_EQ(feed_actors(), 0U) << "round " << round;
  }
  do {
    ended_one = false;
    steer(feed_url);
    ASSERT_EQ(feed_actors(), 0U);
  } while (ended_one);
  const auto left_out = waits_left_out(ended_at);
  for (const auto& part : waits_of_one_node) EXPECT_THAT(left_out, Not(Contains(HasSubstr(part))));
}

}  // namespace
}  // namespace serene
