#include "actors/feed/gone_feeds.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/jobs/shard_invariants.hpp"
#include "actors/runtime/open_requests.hpp"
#include "tests/storage/fixtures.hpp"

namespace serene {
namespace {

const Url feed = url_of("https://site.test/feed");
const Shard shard = home_of(feed);

class InvariantsDeathTest : public testing::Test {
 protected:
  InvariantsDeathTest() {
    costly_invariants = true;
    value_or_throw(store.open(shard, 1));
    write([&](Change& change) { add_feed(change, store, feed, {}, Time{1h}, nullptr); });
  }

  void write(const std::function<void(Change&)>& fill) {
    Change change{shard};
    fill(change);
    value_or_throw(store.write(std::move(change)));
  }

  MemoryDisk disk;
  Store store{disk, 7};
};

TEST_F(InvariantsDeathTest, AnActiveFeedWithoutAJob) {
  check_invariants(store, shard);
  write([&](Change& change) { change.cancel(*job_for(*load_feed(store, feed), feed)); });
  EXPECT_DEATH(check_invariants(store, shard), "every active feed has a job");
  EXPECT_DEATH(write([](Change& change) { save_feed(change, feed, {}, {}); }), "has a next poll");
}

TEST_F(InvariantsDeathTest, ASecondWriter) {
  Store other{disk, 8};
  value_or_throw(other.open(shard, 2));
  EXPECT_DEATH(write([](Change&) {}), "a shard has one writer");
}

TEST_F(InvariantsDeathTest, AWriteToAnotherShard) {
  const auto stray = key_of(shard + 1, Table::feed, "x");
  EXPECT_DEATH(write([&](Change& change) { change.erase_key(stray); }), "within its shard");
}

TEST_F(InvariantsDeathTest, ACopyThatGoesBack) {
  store.close(shard);
  Change back{shard};
  back.put(Table::head, "", ShardHead{.version = {1, 1}});
  EXPECT_DEATH(std::ignore = store.apply_replicated({shard, store.head(shard).version, back.batch}),
               "only rises");
}

TEST_F(InvariantsDeathTest, TwoRequestsToOneHost) {
  OpenRequests requests;
  requests.begin("a.test");
  requests.end("a.test");
  requests.begin("a.test");
  requests.begin("b.test");
  EXPECT_DEATH(requests.begin("a.test"), "one request open");
}

TEST_F(InvariantsDeathTest, OnlyAFeedThatIsGoneHasNoJobUntilItIsRetried) {
  const auto active = *load_feed(store, feed);
  write([&](Change& change) {
    save_feed(change, feed, active, {.status = FeedStatus::gone, .recent = {{Time{1h}, 410}}});
  });
  check_invariants(store, shard);
  value_or_throw(retry_gone_feeds(store, shard, Time{59min}, Time{2h}));
  EXPECT_EQ(load_feed(store, feed)->next_poll_at, std::nullopt) << "it has said so again since";
  value_or_throw(retry_gone_feeds(store, shard, Time{61min}, Time{2h}));
  EXPECT_EQ(load_feed(store, feed)->next_poll_at, Time{2h});
  check_invariants(store, shard);
}

}  // namespace
}  // namespace serene
