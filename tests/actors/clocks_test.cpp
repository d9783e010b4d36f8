#include <spdlog/spdlog.h>

#include "actors/node/node_actors.hpp"
#include "tests/actors/fixture.hpp"

// A node that starts again with its machine's clock set to another time.
namespace serene {
namespace {

struct MachineClock final : Clock {
  explicit MachineClock(const Clock& true_clock) : right{true_clock} {}
  Time now() const override { return right.now() + error; }

  const Clock& right;
  Duration error{};
};

class SetClock : public NodeTest {
 protected:
  SetClock() { spdlog::set_level(spdlog::level::off); }
  ~SetClock() override { crash(); }

  void start(Duration error, std::uint64_t boot_id) {
    crash();
    clock_.error = error;
    actors_.emplace(time.system(), settings, "a",
                    Environment{.clock = clock_,
                                .transport = web,
                                .parser = parser,
                                .disk = disk,
                                .load_keys = [this] { return keys; },
                                .save_keys = [](const KeyRing&) {},
                                .incarnation = 1,
                                .boot = {boot_id, VirtualTime::start + error}});
    time.settle();
  }

  void add(const std::string& url) {
    bool answered = false;
    run_text_command(
        {"import", {}, {url}},
        [this](Command command, auto done) {
          actors_->ask(RunCommand{std::move(command)}, std::move(done));
        },
        [&](const TextReply&) { answered = true; });
    ASSERT_TRUE(time.run_until([&] { return answered; }, 1min));
  }

  Duration first_wait(const std::string& url) {
    time.run_until([&] { return web.visits(url).size() > 1; }, 40 * one_day);
    return waits_between(web.visits(url)).at(0);
  }

 private:
  void crash() {
    actors_.reset();
    time.settle();
  }

  MachineClock clock_{time};
  std::optional<NodeActors> actors_;
};

TEST_F(SetClock, P10_RetryAfterKeepsItsLengthThroughJumpsEitherWay) {
  web.serve(feed_url, status(429).with("Retry-After", "86400"));
  start(0ms, 1);
  add(feed_url);
  for (const Duration error : {30 * one_day, -one_day, Duration{2h}, 0ms}) {
    time.run_for(90s);
    start(error, 1);
  }
  EXPECT_THAT(first_wait(feed_url), jittered(one_day));
}

TEST_F(SetClock, P10_RetryAfterOutlastsAClockThatIsUnsetForOneBoot) {
  web.serve(feed_url, status(429).with("Retry-After", "86400"));
  start(0ms, 1);
  add(feed_url);
  time.run_for(90s);
  start(-400 * one_day, 2);
  time.run_for(90s);
  start(0ms, 3);
  EXPECT_THAT(first_wait(feed_url), jittered(one_day));
}

TEST_F(SetClock, P10_RetryAfterOutlastsAnUnsetClockThoughTheNodeThenStaysOffForHours) {
  web.serve(feed_url, status(429).with("Retry-After", "86400"));
  start(0ms, 1);
  add(feed_url);
  time.run_for(90s);
  start(-400 * one_day, 2);
  time.run_for(90s);
  start(3h, 3);
  EXPECT_THAT(first_wait(feed_url) + 3h, jittered(one_day));
}

TEST_F(SetClock, P10_AnEarlierCorrectionDoesNotHideAWrongBoot) {
  web.serve(feed_url, status(429).with("Retry-After", "86400"));
  start(2h, 1);
  add(feed_url);
  time.run_for(90s);
  start(0ms, 1);
  time.run_for(90s);
  keys.reset();
  start(365 * one_day, 2);
  time.run_for(20s);
  keys = new_key_ring(VirtualTime::start);
  start(0ms, 2);
  EXPECT_THAT(first_wait(feed_url), jittered(one_day));
}

TEST_F(SetClock, P10_AnEarlierCorrectionDoesNotHideABootWithAnUnsetClock) {
  web.serve(feed_url, status(429).with("Retry-After", "86400"));
  start(30 * one_day, 1);
  time.run_for(90s);
  start(0ms, 1);
  add(feed_url);
  time.run_for(90s);
  start(-400 * one_day, 2);
  time.run_for(90s);
  start(0ms, 3);
  EXPECT_THAT(first_wait(feed_url), jittered(one_day));
}

TEST_F(SetClock, P10_AWrongBootThatPassesForACorrectionCutsNoWaitShort) {
  web.serve(feed_url, status(429).with("Retry-After", "86400"));
  start(10h, 1);
  add(feed_url);
  time.run_for(90s);
  start(0ms, 2);
  time.run_for(90s);
  start(18h, 3);
  time.run_for(20s);
  start(0ms, 3);
  EXPECT_THAT(first_wait(feed_url), jittered(one_day));
}

TEST_F(SetClock, P10_RetryAfterOutlastsAClockThatIsUnsetAtEveryOtherBoot) {
  web.serve(feed_url, status(429).with("Retry-After", "86400"));
  start(0ms, 1);
  add(feed_url);
  for (std::uint64_t boot = 2; boot < 6; ++boot) {
    time.run_for(90s);
    start(boot % 2 == 0 ? -400 * one_day : 0ms, boot);
  }
  EXPECT_THAT(first_wait(feed_url), jittered(one_day));
}

TEST_F(SetClock, P10_RetryAfterOutlastsAClockThatGoesBackIntoALongStopForOneBoot) {
  web.serve(feed_url, status(429).with("Retry-After", "86400"));
  start(0ms, 1);
  time.run_for(90s);
  start(3 * one_day, 2);
  add(feed_url);
  time.run_for(90s);
  start(3 * one_day - 10h, 3);
  time.run_for(90s);
  start(3 * one_day, 4);
  EXPECT_THAT(first_wait(feed_url), jittered(one_day));
}

TEST_F(SetClock, P9_ABackoffFromAMonthAheadLastsNoLongerThanItsLengthAfterAReboot) {
  settings.fetch.min_interval = settings.fetch.max_interval = 1min;
  start(30 * one_day, 1);
  add(feed_url);
  time.run_for(10min);
  start(0ms, 2);
  EXPECT_THAT(first_wait(feed_url), between(15min, 27min));
}

TEST_F(SetClock, P10_AWaitFromBeforeAWrongBootEndsWhenItWouldHave) {
  web.serve(feed_url, status(429).with("Retry-After", "86400"));
  start(0ms, 1);
  add(feed_url);
  time.run_for(5min);
  keys.reset();  // so that it asks for nothing while it takes the wait to be over
  start(30 * one_day, 2);
  time.run_for(20s);
  keys = new_key_ring(VirtualTime::start);
  start(0ms, 2);
  EXPECT_THAT(first_wait(feed_url), jittered(one_day));
}

TEST_F(SetClock, P10_AWaitThatOutlastsAWrongBootIsNotCutShortByItsCorrection) {
  web.serve(feed_url, status(429).with("Retry-After", "86400"));
  start(0ms, 1);
  add(feed_url);
  time.run_for(5min);
  start(8h, 2);
  time.run_for(30s);
  start(0ms, 2);
  EXPECT_THAT(first_wait(feed_url), jittered(one_day));
}

TEST_F(SetClock, R6_RobotsTxtFromAMonthAheadIsReadAgainAtTheNextPoll) {
  web.serve(feed_url, rss());
  settings.fetch.min_interval = settings.fetch.max_interval = 1h;
  start(30 * one_day, 1);
  add(feed_url);
  time.run_for(90s);
  start(0ms, 1);
  EXPECT_THAT(first_wait(robots_url), between(1h, 70min));
}

TEST_F(SetClock, AJumpAheadDropsNoEventBeforeItsRetentionIsOver) {
  web.serve(feed_url, rss());
  start(0ms, 1);
  add(feed_url);
  time.run_for(1h);
  const auto logged = stored(Table::event);
  ASSERT_GT(logged, 0);
  start(30 * one_day, 1);
  time.run_for(6 * one_day);
  EXPECT_EQ(stored(Table::event), logged);
  time.run_for(2 * one_day);
  EXPECT_EQ(stored(Table::event), 0);
}

TEST_F(SetClock, ABootAMonthAheadDropsNoEventIfTheClockIsSoonCorrected) {
  web.serve(feed_url, rss());
  start(0ms, 1);
  add(feed_url);
  time.run_for(1h);
  const auto logged = stored(Table::event);
  ASSERT_GT(logged, 0);
  start(30 * one_day, 2);
  time.run_for(30min);
  start(0ms, 2);
  time.run_for(one_day);
  EXPECT_EQ(stored(Table::event), logged);
}

TEST_F(SetClock, AWrongBootThatPassesForACorrectionDropsNoEvent) {
  web.serve(feed_url, rss());
  start(30 * one_day, 1);
  time.run_for(90s);
  start(0ms, 2);
  add(feed_url);
  time.run_for(1h);
  const auto logged = stored(Table::event);
  ASSERT_GT(logged, 0);
  start(45 * one_day, 3);
  time.run_for(30min);
  EXPECT_EQ(stored(Table::event), logged);
}

}  // namespace
}  // namespace serene
