#include "polling/forecast.hpp"

#include <gmock/gmock.h>

#include <random>

#include "polling/pattern.hpp"
#include "polling/plan.hpp"

namespace serene {
namespace {

constexpr Intervals defaults{15min, 12h, 4h};
constexpr Time monday = std::chrono::sys_days{std::chrono::year{2029} / 1 / 1};

// The history from a first document whose entries are `period` apart.
PostingHistory posting_every(Duration period, Time newest, Time now) {
  Findings findings{.listed = 20};
  for (int back = 0; back < 20; ++back) findings.dates.emplace_back(newest - back * period);
  return learn({}, findings, now);
}

std::vector<Time> polls_between(const PostingHistory& history, const Intervals& intervals,
                                Time from, Time to) {
  std::vector<Time> polls;
  for (auto now = from; now < to; polls.push_back(now))
    now += next_wait(history, intervals, 0.05, now).jittered;
  return polls;
}

TEST(Forecast, AWeeklyFeedIsPolledJustAfterItsHourAndSeldomOtherwise) {
  const Time tuesday = monday + 33h;
  const auto history = posting_every(7 * one_day, tuesday - 7 * one_day, monday);
  const auto polls = polls_between(history, defaults, monday, monday + 7 * one_day);
  EXPECT_LT(*std::ranges::lower_bound(polls, tuesday) - tuesday, 10min);
  EXPECT_LT(polls.size(), 25);
}

TEST(Forecast, HalvingTheUsualIntervalAboutDoublesThePolls) {
  const auto history = posting_every(317min, monday, monday);
  const auto count = [&](Duration usual) {
    return static_cast<double>(
        polls_between(history, {15min, 12h, usual}, monday, monday + 3 * one_day).size());
  };
  EXPECT_NEAR(count(2h) / count(4h), 2, 0.4);
}

TEST(Forecast, FalseDatesTeachNothing) {
  const Findings findings{{Time{}, monday + 400 * one_day, std::nullopt}, 3};
  const auto history = learn({}, findings, monday);
  EXPECT_EQ(next_wait(history, defaults, 0, monday).planned, 1h);
  EXPECT_EQ(next_wait(history, defaults, 0, monday + 2 * one_day).planned, 12h);
}

TEST(Forecast, ADocumentThatIsAllNewBringsTheShortestInterval) {
  const auto history = learn(posting_every(one_day, monday, monday),
                             {{monday + 1h, monday + 2h}, 2, monday}, monday + 3h);
  EXPECT_EQ(next_wait(history, defaults, 0, monday + 3h).planned, 15min);
}

TEST(Forecast, EveryWaitIsWithinItsBoundsWhateverWasLearned) {
  std::mt19937_64 dice{9};  // NOLINT(bugprone-random-generator-seed)
  const auto some_time = [&] { return Duration{dice() % (2ULL << dice() % 36)}; };
  for (int feed = 0; feed < 300; ++feed) {
    PostingHistory history;
    Time now = monday;
    for (int poll = 0; poll < 10; ++poll) {
      Findings findings{.listed = dice() % 30,
                        .previous_poll = std::exchange(now, now + some_time())};
      for (auto left = dice() % 20; left > 0; --left)
        findings.dates.emplace_back(now + 1h - some_time());
      history = learn(std::move(history), findings, now);
      const auto shortest = 1ms + some_time();
      const Intervals intervals{shortest, shortest + some_time(), 1ms + some_time()};
      const auto wait = next_wait(history, intervals, 0.1, now);
      ASSERT_EQ(wait.planned, std::clamp(wait.planned, intervals.shortest, intervals.longest));
      ASSERT_EQ(wait.jittered, std::clamp(wait.jittered, intervals.shortest, intervals.longest));
    }
  }
}

TEST(Forecast, AFeedOfOneEntryIsSoonPolledAsOftenAsItChanges) {
  const Intervals intervals{15min, 12h, 4h};
  Time now = monday;
  auto history = learn({}, {.dates = {now}, .listed = 1}, now);
  std::size_t editions_seen = 0;
  while (now < monday + 2 * one_day) {
    const auto previous = std::exchange(now, now + next_wait(history, intervals, 0, now).jittered);
    const auto edition = monday + (now - monday) / 30min * 30min;
    if (edition <= previous) continue;
    history = learn(std::move(history), {{edition}, 1, previous}, now);
    ++editions_seen;
  }
  EXPECT_GE(editions_seen, 85) << "of 96";
}

TEST(Forecast, ThePlanPollsAtTheEndOfASpike) {
  std::vector<double> posted(100, 0.0);
  std::fill(posted.begin() + 37, posted.end(), 50.0);
  EXPECT_EQ(first_planned_poll(posted, 10, 3, 80), 37);
  EXPECT_EQ(first_planned_poll(posted, 10, 40, 80), 40);
  EXPECT_LE(first_planned_poll(posted, 10, 3, 30), 30);
}

TEST(Forecast, AHabitIsPutInWords) {
  const auto pattern = [](Duration period, Time newest) {
    return describe_pattern(posting_every(period, newest, monday), monday);
  };
  EXPECT_EQ(pattern(7 * one_day, monday - 135h), "it usually posts on Tuesdays at 09:00 UTC");
  EXPECT_EQ(pattern(one_day, monday - 30min), "it usually posts at 23:30 UTC");
  EXPECT_EQ(pattern(7 * one_day + 40min, monday - 2h), "it usually posts on Sundays");
  EXPECT_EQ(pattern(317min, monday), "it posts about 5 times a day");
  EXPECT_EQ(pattern(one_day, monday - 366 * one_day), "it has not posted since 2028-01-01");
  EXPECT_EQ(describe_pattern({}, monday), "no entry has shown when it posts");
}

}  // namespace
}  // namespace serene
