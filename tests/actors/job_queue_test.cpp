#include <gtest/gtest.h>

#include "actors/jobs/job_queue.hpp"
#include "storage/memory_disk.hpp"

namespace serene {
namespace {

class StoredJobs : public testing::Test {
 protected:
  static constexpr Time start{1000 * one_day};

  StoredJobs() { value_or_throw(store.open(0, 1)); }

  void schedule(JobKind kind, const std::string& host, Time due) {
    Change change{0};
    change.schedule({0, kind, host, due, "subject"});
    value_or_throw(store.write(std::move(change)));
  }

  // Does every job that is due, and counts them.
  std::size_t work(Time now) {
    std::size_t done = 0;
    while (queue.next_due() <= now) {
      for (const auto& job : queue.take_due(now, 64)) {
        Change change{0};
        change.cancel(job);
        value_or_throw(store.write(std::move(change)));
        queue.finish(job, std::nullopt);
        queue.forget(job);
        ++done;
      }
    }
    return done;
  }

  Settings settings;
  MemoryDisk disk;
  Store store{disk, 1};
  JobQueue queue{store, settings};
};

TEST_F(StoredJobs, PollsStartBeforeALargeShardIsReadAndNoneIsMissed) {
  constexpr int hosts = 2000;
  std::size_t jobs = 0;
  for (int host = 0; host < hosts; ++host) {
    for (int job = 0; job <= host % 20; ++job, ++jobs)
      schedule(JobKind::poll, "h" + std::to_string(host), start - 1ms * job);
  }
  queue.load(0);
  queue.read_on(start);
  auto done = work(start);
  EXPECT_GT(done, 0);
  EXPECT_LT(done, jobs / 2);
  EXPECT_FALSE(queue.report(start).idle);
  while (queue.is_reading()) queue.read_on(start);
  done += work(start);
  EXPECT_EQ(done, jobs);
  EXPECT_TRUE(queue.report(start).idle);
}

TEST_F(StoredJobs, AnImportOfManyHostsAndTheHostsThatArePolledAlreadyBothGetTurns) {
  for (int host = 0; host < 100; ++host) {
    schedule(JobKind::poll, "old" + std::to_string(host), start);
    schedule(JobKind::poll, "old" + std::to_string(host), start + 2s);
  }
  queue.load(0);
  queue.read_on(start);
  ASSERT_EQ(work(start), 100);
  for (int host = 0; host < 1000; ++host) {
    const auto due = start + 1s + 2ms * host;
    schedule(JobKind::poll, "new" + std::to_string(host), due);
    queue.add({0, JobKind::poll, "new" + std::to_string(host), due, "subject"});
  }
  const auto burst = queue.take_due(start + 3s, 64);
  const auto is_old = [](const ScheduledJob& job) { return job.host.starts_with("old"); };
  EXPECT_EQ(std::ranges::count_if(burst, is_old), 48);
  EXPECT_EQ(burst.size(), 64);
}

TEST_F(StoredJobs, ABacklogOfIconsHidesNoOverduePoll) {
  for (int job = 0; job < 11'000; ++job) schedule(JobKind::icon, "icons", start - 1ms * job);
  for (int host = 0; host < 50; ++host) schedule(JobKind::poll, std::to_string(host), start);
  queue.load(0);
  queue.read_on(start);
  ASSERT_FALSE(queue.take_due(start, 10).empty());
  EXPECT_EQ(queue.report(start).overdue, 50);
}

TEST_F(StoredJobs, ManySmallBacklogsHideNoLongOne) {
  for (int host = 0; host < 300; ++host) {
    for (int job = 0; job < 5; ++job)
      schedule(JobKind::poll, std::to_string(host), start - 1ms * job);
  }
  for (int job = 0; job < 2'000; ++job) schedule(JobKind::poll, "zebra", start - 1ms * job);
  queue.load(0);
  queue.read_on(start);
  while (!queue.take_due(start, 64).empty()) continue;
  const auto report = queue.report(start);
  EXPECT_EQ(report.backlog.at("zebra"), 2'000 - 3);
  EXPECT_GE(report.overdue, 2'000 + 300 * 4);
  EXPECT_LE(report.overdue, 2'000 + 300 * 5);
}

TEST_F(StoredJobs, AnIconThatIsFarOffIsNotInMemoryAndStillStartsOnTime) {
  const auto due = start + 30 * one_day + 1s;
  schedule(JobKind::icon, "host", start);
  schedule(JobKind::icon, "host", due);
  queue.load(0);
  queue.read_on(start);
  EXPECT_EQ(work(start), 1);
  EXPECT_EQ(queue.next_due(), end_of_time);
  while (queue.next_reading() < due) queue.read_on(queue.next_reading());
  EXPECT_EQ(queue.next_due(), due);
  EXPECT_EQ(work(due), 1);
}

}  // namespace
}  // namespace serene
