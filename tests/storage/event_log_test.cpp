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
      cursor[shard] = value_or_throw(open_offset(store, shard, consumer)).position();
    return read_on(cursor);
  }

  // With a receipt that is up to date.
  Result<std::optional<ConsumerOffset>> ack(const std::string& consumer, Position position) {
    const auto generation = consumers(store, 0)[consumer].generation;
    return acknowledge(store, 0, consumer, {position.epoch, position.sequence, generation});
  }

  void put(Table table, const std::string& name, const auto& record) {
    Change change{0};
    change.put(table, name, record);
    value_or_throw(store.write(change));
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

TEST_F(EventLog, AReceiptFromAnotherHistorySkipsNothing) {
  store.set_cluster_id(1, true);
  log(0, 1, "ab");
  value_or_throw(store.open(0, 3));
  log(0, 2, "c");
  EXPECT_EQ(unread_by("app"), "abc");
  value_or_throw(ack("app", {2, 1}));
  EXPECT_EQ(unread_by("app"), "abc");
  value_or_throw(ack("app", {1, 9}));
  EXPECT_EQ(unread_by("app"), "c") << "that history had all of epoch 1, and more";
}

TEST_F(EventLog, AnEventThatIsDatedAheadExpiresWithTheNext) {
  log(0, 900, "ab");
  EXPECT_FALSE(value_or_throw(trim_expired(store, 0, at(5), {}, at(10))));
  log(0, 4, "c");
  log(0, 900, "d");
  log(0, 6, "e");
  EXPECT_TRUE(value_or_throw(trim_expired(store, 0, at(5), {}, at(10))));
  EXPECT_EQ(retained(), "de");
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
  EXPECT_FALSE(ack("app", {1, 2}).value());
  EXPECT_TRUE(consumers(store, 0).empty());
  EXPECT_EQ(unread_by("app"), "abc");
  EXPECT_EQ(unread_by("other"), "abc");
  EXPECT_TRUE(ack("app", {1, 2}).value());
  EXPECT_TRUE(ack("app", {1, 1}).value());
  EXPECT_EQ(unread_by("app"), "c");
  EXPECT_EQ(unread_by("other"), "abc");
}

TEST_F(EventLog, AnAcknowledgementFromBeyondTheLogSkipsNothing) {
  ASSERT_EQ(unread_by("app"), "");
  for (const auto position : {Position{1, 1}, Position{2, 0}}) {
    EXPECT_TRUE(ack("app", position).value());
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
  EXPECT_TRUE(ack("app", {1, 5}).value());
  EXPECT_EQ(unread_by("app"), "cd");
  EXPECT_EQ(lag(store, 0, {1, 5}).events, 2);
  EXPECT_EQ(trim_expired(store, 0, at(9)), true);
  EXPECT_EQ(retained(), "cd");
}

TEST_F(EventLog, SeeksBothWaysAndReportsTheLag) {
  log(0, 10, "a");
  log(0, 20, "bc");
  for (const auto& [second, unread] :
       std::vector<std::pair<int, std::string>>{{21, ""}, {20, "bc"}, {11, "bc"}, {0, "abc"}}) {
    EXPECT_EQ(seek(store, 0, "app", at(second)), true);
    EXPECT_EQ(unread_by("app"), unread);
    EXPECT_EQ(lag(store, 0, consumers(store, 0).at("app").position()).events, unread.size());
  }
  EXPECT_EQ(lag(store, 0, {1, 1}).oldest, at(20));
  EXPECT_EQ(lag(store, 0, {1, 3}).oldest, std::nullopt);
}

TEST_F(EventLog, TrimsOnlyWhatIsOldAndReadByAll) {
  log(0, 10, "ab");
  log(0, 20, "c");
  ASSERT_EQ(unread_by("slow"), "abc");
  ASSERT_EQ(confirm(store, 0, "slow"), true);
  ASSERT_EQ(seek(store, 0, "quick", at(99)), true);
  EXPECT_EQ(trim_expired(store, 0, at(99)), false);
  ASSERT_TRUE(ack("slow", {1, 1}).value());
  EXPECT_EQ(trim_expired(store, 0, at(99)), true);
  EXPECT_EQ(retained(), "bc");
  ASSERT_TRUE(ack("slow", {1, 3}).value());
  EXPECT_EQ(trim_expired(store, 0, at(20)), true);
  EXPECT_EQ(unread_by("newcomer"), "c");
  EXPECT_EQ(lag(store, 0, {}).events, 1);
}

TEST_F(EventLog, AConsumerThatNeverAcknowledgedHoldsEventsOnlyForTheRetention) {
  log(0, 10, "a");
  log(0, 20, "b");
  ASSERT_EQ(unread_by("mistyped"), "ab");
  EXPECT_EQ(trim_acknowledged(store, 0, 1000, {"mistyped"}), false);
  EXPECT_EQ(trim_expired(store, 0, at(15), {"mistyped"}), true);
  EXPECT_EQ(unread_by("mistyped"), "b");
}

TEST_F(EventLog, AnIdleConsumerHoldsNothingBesideAnActiveOneAndCountsWhatItMisses) {
  log(0, 10, "abcd");
  ASSERT_EQ(unread_by("app") + unread_by("late"), "abcdabcd");
  ASSERT_TRUE(ack("app", {1, 3}).value());
  EXPECT_EQ(trim_acknowledged(store, 0, 1000), false) << "it may have acknowledged elsewhere";
  EXPECT_EQ(trim_acknowledged(store, 0, 1, {"late"}), true);
  EXPECT_EQ(trim_acknowledged(store, 0, 1000, {"late"}), true);
  EXPECT_EQ(retained(), "d");
  EXPECT_EQ(consumers(store, 0).at("late").missed, 3);
  EXPECT_EQ(consumers(store, 0).at("app").missed, 0);
  ASSERT_TRUE(ack("app", {1, 4}).value());
  ASSERT_EQ(confirm(store, 0, "late"), true);
  EXPECT_EQ(trim_acknowledged(store, 0, 1000, {"late"}), false) << "it is no longer idle";
}

TEST_F(EventLog, AnOffsetThatIsOnlyAPositionTakesAReceiptThatIsOnlyOne) {
  log(0, 10, "ab");
  put(Table::consumer, "unmoved", Position{});
  put(Table::consumer, "app", Position{1, 1});
  EXPECT_TRUE(consumers(store, 0).at("unmoved").provisional);
  EXPECT_FALSE(consumers(store, 0).at("app").provisional);
  const auto receipt = decode<Bookmark>(encode(Position{1, 2}));
  ASSERT_TRUE(acknowledge(store, 0, "app", receipt).value());
  EXPECT_EQ(unread_by("app"), "");
  ASSERT_EQ(seek(store, 0, "app", at(0)), true);
  ASSERT_TRUE(acknowledge(store, 0, "app", receipt).value());
  EXPECT_EQ(unread_by("app"), "ab");
}

TEST_F(EventLog, ACarriedEventCountsFromWhenItWasCarried) {
  log(0, 10, "a");
  log(0, 30, "b");
  Change change{0};
  for (const auto* letter : {"c", "d", "e"})
    change.log({.at = at(5), .entry = Entry{.title = "x"}, .url = letter, .carried_at = at(40)});
  ASSERT_EQ(store.write(change), true);
  log(0, 50, "f");
  ASSERT_EQ(seek(store, 0, "app", at(20)), true);
  EXPECT_EQ(unread_by("app"), "bcdef");
  EXPECT_EQ(trim_expired(store, 0, at(35), {"app"}), true);
  EXPECT_EQ(retained(), "cdef");
}

TEST_F(EventLog, APrivateFeedsEventsAreReadOnlyWithinItsSubscription) {
  const std::string name = "https://site.test/.private-feed/1";
  const auto log_privately = [&](const std::string& letter) {
    Change change{0};
    change.log({.at = at(10), .feed_url = name, .url = letter});
    value_or_throw(store.write(change));
  };
  log_privately("a");
  log(0, 10, "b");
  log_privately("c");
  EXPECT_EQ(unread_by("app"), "b");
  EXPECT_EQ(lag(store, 0, {1, 2}).events, 0);
  put(Table::feed, name, FeedRecord{.subscribed_after = {1, 3}});
  log_privately("d");
  EXPECT_EQ(retained(), "bd");
  EXPECT_EQ(trim_expired(store, 0, at(0)), true) << "nothing holds the first";
  EXPECT_EQ(unread_by("app"), "bd");
  EXPECT_EQ(consumers(store, 0).at("app").missed, 0);
}

TEST_F(EventLog, MakesRoomOnlyFromWhatEveryConsumerHasAcknowledged) {
  log(0, 10, "abcd");
  EXPECT_EQ(trim_acknowledged(store, 0, 1000), false) << "nobody has had them";
  ASSERT_EQ(unread_by("slow") + unread_by("quick"), "abcdabcd");
  ASSERT_TRUE(ack("quick", {1, 4}).value());
  ASSERT_TRUE(ack("slow", {1, 3}).value());
  EXPECT_EQ(trim_acknowledged(store, 0, 1), true);
  EXPECT_EQ(retained(), "bcd");
  EXPECT_EQ(trim_acknowledged(store, 0, 1000), true);
  EXPECT_EQ(retained(), "d");
}

TEST_F(EventLog, ASeekReadsFewEventsOfALongLogOfSeveralEpochs) {
  struct CountingDisk : MemoryDisk {
    std::optional<std::string> get(std::string_view key) const override {
      ++reads;
      return MemoryDisk::get(key);
    }
    void scan(std::string_view from, std::string_view to, const Visit& visit) const override {
      MemoryDisk::scan(from, to,
                       [&](auto key, auto value) { return ++reads > 0 && visit(key, value); });
    }
    mutable int reads = 0;
  } counting;
  Store long_log{counting, 1};
  for (int second = 0; second < 3000; ++second) {
    if (second % 1000 == 0) value_or_throw(long_log.open(0, 1 + second));
    Change change{0};
    change.log({.at = at(second)});
    value_or_throw(long_log.write(change));
  }
  for (const int second : {0, 1, 999, 1000, 1001, 2345, 2999, 3000}) {
    counting.reads = 0;
    ASSERT_EQ(seek(long_log, 0, "app", at(second)), true);
    EXPECT_LT(counting.reads, 50);
    EXPECT_EQ(lag(long_log, 0, consumers(long_log, 0).at("app").position()).events, 3000 - second);
  }
}

TEST_F(EventLog, TrimsALongLogInStepsAndGivesAllItsBytesBack) {
  log(0, 1, std::string(4500, 'a'));
  ASSERT_GT(store.event_bytes(), 4500);
  int steps = 0;
  while (value_or_throw(trim_expired(store, 0, at(2)))) ++steps;
  EXPECT_GT(steps, 1);
  EXPECT_EQ(store.event_bytes(), 0);
  EXPECT_EQ(rows_of(disk, range_of(0)).size(), 1) << "only the head is left";
  log(0, 3, "b");
  EXPECT_EQ(retained(), "b");
}

}  // namespace
}  // namespace serene::event_log
