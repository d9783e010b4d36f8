#include "actors/subscriptions/reconcile.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "tests/storage/fixtures.hpp"

namespace serene {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using enum Reconciliation;

const std::string host = "site.test";
const Shard shard = shard_of(host);

std::string url(const std::string& path) {
  return "https://" + host + "/" + path;
}

std::vector<std::string> in_words(const SubscriptionChange& change) {
  std::vector<std::string> words;
  words.reserve(change.added.size() + change.removed.size() + change.hosts.size());
  for (const auto& feed : change.added) words.push_back("add " + std::string{feed.url.path()});
  for (const auto& feed : change.removed) words.push_back("remove " + std::string{feed.path()});
  for (const auto& [name, controls] : change.hosts)
    words.emplace_back(controls.empty() ? "resume" : "pause");
  return words;
}

// The store has a pause that etcd lacks, and they differ in three feeds.
class Reconciling : public testing::Test {
 protected:
  Reconciling() {
    value_or_throw(store.open(shard, 1));
    for (const auto* path : {"both", "stored", "tombstone"}) {
      const auto feed = url_of(url(path));
      Change change{shard_of(feed.host())};
      add_feed(change, store, feed, {}, {});
      value_or_throw(store.write(std::move(change)));
    }
    value_or_throw(replace_controls(store, shard, {{host, {end_of_time}}}));
  }

  Corrections corrections(Reconciliation how) const {
    const etcd_records::Feeds feeds{{url("both"), Subscription{}},
                                    {url("listed"), Subscription{}},
                                    {url("tombstone"), std::nullopt}};
    return corrections_for(how, store, shard, feeds, {}, {}, {});
  }

  MemoryDisk disk;
  Store store{disk, 7};
};

TEST(Reconciliation, FollowsFromTheFenceAndTheStoresProgress) {
  const EtcdProgress progress{.generation = 4, .mark = {2, 10}, .revision = 100};
  EXPECT_EQ(reconciliation_for(progress, {2, 4, {2, 10}}, 100), catch_up);
  EXPECT_EQ(reconciliation_for(progress, {3, 4, {3, 11}}, 120), catch_up);
  EXPECT_EQ(reconciliation_for(progress, {2, 4, {2, 9}}, 5000), refill) << "whatever its revision";
  EXPECT_EQ(reconciliation_for(progress, {}, 0), refill);
  EXPECT_EQ(reconciliation_for(progress, {3, 5, {3, 11}}, 120), merge);
  EXPECT_EQ(reconciliation_for(std::nullopt, {}, 0), merge);
}

TEST_F(Reconciling, CatchingUpDeletesAFeedOnlyForItsTombstone) {
  EXPECT_THAT(in_words(corrections(catch_up).in_store),
              ElementsAre("add /listed", "remove /tombstone", "resume"));
  EXPECT_THAT(in_words(corrections(catch_up).in_etcd), IsEmpty());
}

TEST_F(Reconciling, MergingGivesEachSideWhatItLacks) {
  EXPECT_THAT(in_words(corrections(merge).in_store),
              ElementsAre("add /listed", "remove /tombstone"));
  EXPECT_THAT(in_words(corrections(merge).in_etcd), ElementsAre("add /stored", "pause"));
}

TEST_F(Reconciling, RefillingPutsBackTheTombstonesThatEtcdHasLost) {
  Change change{shard};
  change.put(Table::tombstone, url("removed"), end_of_time);
  value_or_throw(store.write(change));
  EXPECT_THAT(in_words(corrections(refill).in_etcd), testing::Contains("remove /removed"));
}

TEST_F(Reconciling, RefillingChangesOnlyEtcd) {
  EXPECT_THAT(in_words(corrections(refill).in_store), IsEmpty());
  EXPECT_THAT(in_words(corrections(refill).in_etcd),
              ElementsAre("add /tombstone", "add /stored", "remove /listed", "pause"));
}

}  // namespace
}  // namespace serene
