#include "polling/forecast.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <set>

#include "polling/pattern.hpp"
#include "polling/plan.hpp"
#include "polling/week.hpp"

namespace serene {
namespace {

constexpr Intervals defaults{15min, 12h, 75min};
const Beat beat{"site.test"};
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
    now += next_wait(history, intervals, beat, now).jittered;
  return polls;
}

// The history once each of `times` has been found, a minute after it came.
PostingHistory having_found(const std::vector<Time>& times, bool dated = true) {
  auto history = posting_every(29h, monday - 29h, monday);
  for (const Time time : times) {
    const auto date = dated ? std::optional{time} : std::nullopt;
    history = learn(std::move(history), {{date}, 20, time - 1min}, time + 1min);
  }
  return history;
}

// Entries an hour or less apart, in groups that start at no particular time.
std::vector<Time> groups_of(int size) {
  std::vector<Time> times;
  for (int group = 0; group < 30; ++group) {
    for (int entry = 0; entry < size; ++entry)
      times.push_back(monday + group * 1777min + entry * 50min);
  }
  return times;
}

// Entries a day that are forecast for a wait that starts `later` after the last one was found.
double forecast_after(const PostingHistory& history, Duration later) {
  return next_wait(history, defaults, beat, history.learned_at + later).entries_per_day;
}

Duration wait_without_pattern(double entries_a_day) {
  const PostingHistory history{.learned_at = monday,
                               .counted_from = monday - 1000 * one_day,
                               .count = 30 * entries_a_day,
                               .safe_wait = one_day};
  return next_wait(history, defaults, beat, monday).planned;
}

TEST(Forecast, TheIntervalFollowsTheRootOfOneMoreThanTheRate) {
  EXPECT_NEAR(wait_without_pattern(1) / 1.0min, 75, 0.1);
  EXPECT_NEAR(wait_without_pattern(7) / 1.0min, 37.5, 1);
  EXPECT_NEAR(wait_without_pattern(1.0 / 7) / 1.0min, 105, 1);
}

TEST(Forecast, ADormantFeedDriftsToTheLongestInterval) {
  for (const auto& history : {having_found(groups_of(3)), posting_every(one_day, monday, monday),
                              posting_every(40 * one_day, monday, monday)}) {
    const auto polls_in_week = [&](int week) {
      const Time from = history.learned_at + week * 7 * one_day;
      return polls_between(history, defaults, from, from + 7 * one_day).size();
    };
    EXPECT_LT(polls_in_week(26), polls_in_week(8));
    EXPECT_EQ(next_wait(history, defaults, beat, history.learned_at + 365 * one_day).planned, 12h);
  }
}

TEST(Forecast, AFeedThatPostsInBurstsIsPolledSoonAfterAnEntry) {
  const auto history = having_found(groups_of(3));
  EXPECT_LE(next_wait(history, defaults, beat, history.learned_at).planned, 30min);
  EXPECT_GT(next_wait(history, defaults, beat, history.learned_at + 4h).planned, 90min);
}

TEST(Forecast, AFeedThatRestsAfterAnEntryIsLeftAlone) {
  const auto history = having_found(groups_of(1));
  EXPECT_GT(next_wait(history, defaults, beat, history.learned_at + 3h).planned, 2h);
  EXPECT_LT(next_wait(history, defaults, beat, history.learned_at + 28h).planned, 1h);
}

TEST(Forecast, AFirstDocumentShowsBursts) {
  const auto times = groups_of(3);
  const auto history = learn({}, {{times.begin(), times.end()}, times.size()}, times.back() + 1min);
  EXPECT_GT(forecast_after(history, 0h), 10 * forecast_after(history, 4h));
}

TEST(Forecast, EntriesWithoutDatesShowBurstsToo) {
  const auto history = having_found(groups_of(3), false);
  EXPECT_GT(forecast_after(history, 0h), 10 * forecast_after(history, 4h));
}

TEST(Forecast, AnArchiveThatAppearsCountsAsAFewEntriesOfABurst) {
  const auto before = posting_every(7 * one_day, monday, monday);
  const Findings archive{{500, monday - 900 * one_day}, 520, monday + 4h};
  const auto after = learn(before, archive, monday + 5h);
  EXPECT_LT(std::reduce(after.came.begin(), after.came.end()),
            std::reduce(before.came.begin(), before.came.end()) + 4'000);
}

TEST(Forecast, AHistoryFromAnEarlierReleaseKeepsItsHabit) {
  const Time nine = monday + 9h;
  const auto slot = static_cast<std::uint16_t>((4 * one_day + 9h) / 5min);
  PostingHistory history{.learned_at = nine - 7 * one_day,
                         .counted_from = monday - 140 * one_day,
                         .last_posted = nine - 7 * one_day,
                         .count = 5,
                         .safe_wait = 365 * one_day,
                         .slots = std::vector(20, slot),
                         .trust = {9'000, 0, 0, 0, 0, 0, 0}};
  const auto polls = polls_between(history, defaults, monday, monday + one_day);
  EXPECT_LT(*std::ranges::lower_bound(polls, nine) - nine, 4min);
  history = learn(std::move(history), {{nine}, 20, monday}, nine + 2min);
  EXPECT_GE(history.trust.front(), 9'000);
}

TEST(Forecast, APartOfTheWeekIsForecastAsInTheWhole) {
  const auto history = having_found(groups_of(2));
  const auto week = forecast_slots(history, 0, slots_per_week);
  EXPECT_NEAR(std::reduce(week.begin(), week.end()) / slots_per_week, 1, 1e-9);
  for (const std::size_t count : {1, 100, 2500}) {
    const auto part = forecast_slots(history, 2000, count);
    for (std::size_t slot = 0; slot < count; ++slot)
      ASSERT_NEAR(part[slot], week[(2000 + slot) % slots_per_week], 1e-9);
  }
}

TEST(Forecast, AWeeklyFeedIsPolledJustAfterItsHourAndSeldomOtherwise) {
  const Time tuesday = monday + 33h;
  const auto history = posting_every(7 * one_day, tuesday - 7 * one_day, monday);
  const auto polls = polls_between(history, defaults, monday, monday + 7 * one_day);
  EXPECT_LT(*std::ranges::lower_bound(polls, tuesday) - tuesday, 4min);
  EXPECT_LT(polls.size(), 45);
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
  EXPECT_EQ(next_wait(history, defaults, beat, monday).planned, 1h);
  EXPECT_EQ(next_wait(history, defaults, beat, monday + 2 * one_day).planned, 12h);
}

TEST(Forecast, ADocumentThatIsAllNewBringsTheShortestInterval) {
  const auto history = learn(posting_every(one_day, monday, monday),
                             {{monday + 1h, monday + 2h}, 2, monday}, monday + 3h);
  EXPECT_EQ(next_wait(history, defaults, beat, monday + 3h).planned, 15min);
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
      const auto wait = next_wait(history, intervals, beat, now);
      ASSERT_EQ(wait.planned, std::clamp(wait.planned, intervals.shortest, intervals.longest));
      ASSERT_EQ(wait.jittered, std::clamp(wait.jittered, intervals.shortest, intervals.longest));
    }
  }
}

TEST(Forecast, AFeedOfOneEntryIsSoonPolledAsOftenAsItChanges) {
  Time now = monday;
  auto history = learn({}, {.dates = {now}, .listed = 1}, now);
  std::size_t editions_seen = 0;
  while (now < monday + 2 * one_day) {
    const auto previous =
        std::exchange(now, now + next_wait(history, defaults, beat, now).jittered);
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
  EXPECT_EQ(first_planned_poll(posted, std::vector(posted.size(), 10.0), 3, 80), 37);
  EXPECT_EQ(first_planned_poll(posted, std::vector(posted.size(), 10.0), 40, 80), 40);
  EXPECT_LE(first_planned_poll(posted, std::vector(posted.size(), 10.0), 3, 30), 30);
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

TEST(Beat, FeedsOfOneHostFallDueTogetherAndThoseOfDifferentHostsDoNot) {
  const auto share_of_distinct_times = [](const auto& host_of_feed) {
    std::set<Time> times;
    std::size_t polls = 0;
    for (int feed = 0; feed < 10; ++feed) {
      const auto history = posting_every(17h + feed * 217min, monday - feed * 1h, monday);
      const Beat its_beat{host_of_feed(feed)};
      for (Time now = monday + feed * 7min; now < monday + 2 * one_day; ++polls) {
        now += next_wait(history, defaults, its_beat, now).jittered;
        times.insert(now);
        now += 1s;  // the poll itself
      }
    }
    return static_cast<double>(times.size()) / static_cast<double>(polls);
  };
  EXPECT_LT(share_of_distinct_times([](int) { return "site.test"; }), 0.6);
  EXPECT_GT(share_of_distinct_times([](int feed) { return std::to_string(feed); }), 0.99);
}

TEST(Beat, AMomentIsWithinTheWindowAndAmongThoseOfANarrowerOne) {
  for (Duration window = 1ms; window < 10 * one_day; window = window * 3 + 1ms) {
    const auto time = monday + window * 7;
    const auto next = beat.next(time, window);
    EXPECT_THAT(next - time, testing::AllOf(testing::Ge(0ms), testing::Lt(window)));
    EXPECT_THAT(time - beat.previous(time, window),
                testing::AllOf(testing::Ge(0ms), testing::Lt(window)));
    EXPECT_EQ(beat.next(next, window / 3), next);
  }
}

}  // namespace
}  // namespace serene
