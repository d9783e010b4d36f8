#include "storage/event_log.hpp"

#include "tests/storage/fixtures.hpp"

namespace serene::event_log {
namespace {

Time at(int second) {
  return Time{std::chrono::seconds{second}};
}

// Each event is known by one letter, so a string shows what was read.
class EventLog : public testing::Test {
 protected:
  EventLog() {
    for (const auto shard : shards) value_or_throw(store.open(shard, 1));
  }

  void log(Shard shard, int second, std::string_view letters) {
    Change change{shard};
    for (const char letter : letters) change.log({.at = at(second), .url = {letter}});
    value_or_throw(store.write(change));
  }

  std::string read_on(Cursor& cursor, std::size_t limit = 10'000) const {
    std::string letters;
    for (const auto& event : read(store, shards, cursor, limit)) letters += event.url;
    return letters;
  }

  std::string unread_by(const std::string& consumer) {
    Cursor cursor;
    for (const auto shard : shards)
      cursor[shard] = value_or_throw(open_offset(store, shard, consumer));
    return read_on(cursor);
  }

  std::string retained() const {
    Cursor cursor;
    return read_on(cursor);
  }

  const std::vector<Shard> shards{0, 255};
  MemoryDisk disk;
  Store store{disk, 1};
};

TEST_F(EventLog, MergesShardsByTimeInPagesOfAnySize) {
  log(0, 1, "ab");
  log(255, 2, "c");
  log(0, 3, "d");
  log(255, 4, "ef");
  for (std::size_t limit = 1; limit <= 7; ++limit) {
    Cursor cursor;
    for (std::size_t start = 0; start < 6; start += limit) {
      EXPECT_EQ(read_on(cursor, limit), std::string{"abcdef"}.substr(start, limit));
    }
    EXPECT_EQ(read_on(cursor, limit), "");
  }
}

TEST_F(EventLog, KeepsAShardsOrderWhenItsClockGoesBack) {
  log(0, 9, "a");
  log(0, 1, "b");
  log(255, 5, "c");
  EXPECT_EQ(retained(), "cab");
}

TEST_F(EventLog, APageIsBoundedInBytesButHoldsAtLeastOneEvent) {
  Change change{0};
  change.log({.feed_url = std::string(9'000'000, 'x'), .url = "a"});
  change.log({.url = "b"});
  ASSERT_EQ(store.write(change), true);
  Cursor cursor;
  EXPECT_EQ(read_on(cursor), "a");
  EXPECT_EQ(read_on(cursor), "b");
}

TEST_F(EventLog, AnAcknowledgementOnlyMovesItsOwnConsumerForward) {
  log(0, 1, "abc");
  EXPECT_EQ(acknowledge(store, 0, "app", {1, 2}), false);
  EXPECT_TRUE(consumers(store, 0).empty());
  EXPECT_EQ(unread_by("app"), "abc");
  EXPECT_EQ(unread_by("other"), "abc");
  EXPECT_EQ(acknowledge(store, 0, "app", {1, 2}), true);
  EXPECT_EQ(acknowledge(store, 0, "app", {1, 1}), true);
  EXPECT_EQ(unread_by("app"), "c");
  EXPECT_EQ(unread_by("other"), "abc");
}

TEST_F(EventLog, AnAcknowledgementFromBeyondTheLogSkipsNothing) {
  ASSERT_EQ(unread_by("app"), "");
  for (const auto position : {Position{1, 1}, Position{2, 0}}) {
    EXPECT_EQ(acknowledge(store, 0, "app", position), true);
  }
  log(0, 1, "a");
  EXPECT_EQ(unread_by("app"), "a");
}

TEST_F(EventLog, AnAcknowledgementFromAnOlderEpochCountsOnlyUpToTheTakeover) {
  log(0, 1, "ab");
  ASSERT_EQ(unread_by("app"), "ab");
  // The old owner had also shown events 3 to 5, which never reached this copy.
  ASSERT_TRUE(store.open(0, 2));
  log(0, 2, "cd");
  EXPECT_EQ(acknowledge(store, 0, "app", {1, 5}), true);
  EXPECT_EQ(unread_by("app"), "cd");
  EXPECT_EQ(lag(store, 0, {1, 5}).events, 2);
  EXPECT_EQ(trim(store, 0, at(9)), true);
  EXPECT_EQ(retained(), "cd");
}

TEST_F(EventLog, SeeksBothWaysAndReportsTheLag) {
  log(0, 10, "a");
  log(0, 20, "bc");
  for (const auto& [second, unread] :
       std::vector<std::pair<int, std::string>>{{21, ""}, {20, "bc"}, {11, "bc"}, {0, "abc"}}) {
    EXPECT_EQ(seek(store, 0, "app", at(second)), true);
    EXPECT_EQ(unread_by("app"), unread);
    EXPECT_EQ(lag(store, 0, consumers(store, 0).at("app")).events, unread.size());
  }
  EXPECT_EQ(lag(store, 0, {1, 1}).oldest, at(20));
  EXPECT_EQ(lag(store, 0, {1, 3}).oldest, std::nullopt);
}

TEST_F(EventLog, TrimsOnlyWhatIsOldAndReadByAll) {
  log(0, 10, "ab");
  log(0, 20, "c");
  ASSERT_EQ(unread_by("slow"), "abc");
  ASSERT_EQ(seek(store, 0, "quick", at(99)), true);
  EXPECT_EQ(trim(store, 0, at(99)), false);
  ASSERT_EQ(acknowledge(store, 0, "slow", {1, 1}), true);
  EXPECT_EQ(trim(store, 0, at(99)), true);
  EXPECT_EQ(retained(), "bc");
  ASSERT_EQ(acknowledge(store, 0, "slow", {1, 3}), true);
  EXPECT_EQ(trim(store, 0, at(20)), true);
  EXPECT_EQ(unread_by("newcomer"), "c");
  EXPECT_EQ(lag(store, 0, {}).events, 1);
}

TEST_F(EventLog, TrimsALongLogInStepsAndGivesAllItsBytesBack) {
  log(0, 1, std::string(4500, 'a'));
  ASSERT_GT(store.event_bytes(), 4500);
  int steps = 0;
  while (value_or_throw(trim(store, 0, at(2)))) ++steps;
  EXPECT_GT(steps, 1);
  EXPECT_EQ(store.event_bytes(), 0);
  EXPECT_EQ(rows_of(disk, range_of(0)).size(), 1) << "only the head is left";
  log(0, 3, "b");
  EXPECT_EQ(retained(), "b");
}

}  // namespace
}  // namespace serene::event_log
