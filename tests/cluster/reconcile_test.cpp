#include "actors/subscriptions/reconcile.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/subscriptions/expiry.hpp"
#include "storage/instruction_rows.hpp"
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

Subject feed(const std::string& path) {
  return {Subject::Kind::feed, url(path)};
}

std::vector<std::string> in_words(const Instructions& instructions) {
  std::vector<std::string> words;
  for (const auto& [subject, instruction] : instructions) {
    const auto name = subject.name.substr(subject.name.rfind('/') + 1);
    words.push_back((instruction.ended ? "end " : "keep ") + name);
  }
  return words;
}

class Reconciling : public testing::Test {
 protected:
  Reconciling() { value_or_throw(store.open(shard, 1)); }

  void put(const Subject& subject, std::uint64_t stamp, bool ended = false) {
    Change change{shard};
    const auto name = instruction_rows::row_name(subject);
    if (ended) {
      change.put(Table::tombstone, name, Tombstone{stamp, end_of_time});
    } else {
      subject.kind == Subject::Kind::feed ? add_feed(change, store, url_of(subject.name), {}, {})
                                          : save_controls(change, subject.name, {end_of_time});
      change.put(Table::stamp, name, stamp);
    }
    value_or_throw(store.write(std::move(change)));
  }

  Corrections corrections(Reconciliation how, const Instructions& listed) const {
    return corrections_for(how, store, shard, listed, settings, {});
  }

  Settings settings;
  MemoryDisk disk;
  Store store{disk, 7};
};

TEST(Reconciliation, FollowsFromTheFenceAndTheStoresProgress) {
  const EtcdProgress progress{.generation = 4, .mark = {2, 10}, .revision = 100};
  const History ours{{2}, {3}};
  EXPECT_EQ(reconciliation_for(progress, ours, {2, 4, {2, 10}}, 100), catch_up);
  EXPECT_EQ(reconciliation_for(progress, ours, {3, 4, {3, 11}}, 120), catch_up);
  EXPECT_EQ(reconciliation_for(progress, ours, {2, 4, {2, 9}}, 5000), refill);
  EXPECT_EQ(reconciliation_for(progress, ours, {}, 0), refill);
  EXPECT_EQ(reconciliation_for(progress, ours, {3, 5, {3, 11}}, 120), merge);
  EXPECT_EQ(reconciliation_for(progress, ours, {9, 4, {9, 11}}, 120), merge) << "another history";
  EXPECT_EQ(reconciliation_for(std::nullopt, ours, {}, 0), merge);
}

TEST_F(Reconciling, TheLaterWinsAndNothingEndsBecauseOneSideLacksIt) {
  for (const auto* path : {"same", "only-stored", "ended-in-etcd", "renewed-in-store"})
    put(feed(path), 5);
  for (const auto* path : {"ended-in-store", "renewed-in-etcd", "tombstone"})
    put(feed(path), 5, /*ended=*/true);
  put({Subject::Kind::host, host}, 5);
  const Instructions listed{{feed("same"), {.stamp = 5}},
                            {feed("only-listed"), {.stamp = 1}},
                            {feed("ended-in-etcd"), {.ended = true, .stamp = 6}},
                            {feed("renewed-in-store"), {.ended = true, .stamp = 4}},
                            {feed("ended-in-store"), {.stamp = 4}},
                            {feed("renewed-in-etcd"), {.stamp = 6}}};
  for (const auto how : {merge, refill}) {
    EXPECT_THAT(in_words(corrections(how, listed).in_store),
                ElementsAre("end ended-in-etcd", "keep only-listed", "keep renewed-in-etcd"));
    EXPECT_THAT(in_words(corrections(how, listed).in_etcd),
                ElementsAre("end ended-in-store", "keep only-stored", "keep renewed-in-store",
                            "end tombstone", "keep site.test"));
  }
  EXPECT_THAT(in_words(corrections(catch_up, {}).in_store), IsEmpty());
  EXPECT_THAT(in_words(corrections(catch_up, {}).in_etcd), ElementsAre("keep site.test"));
}

TEST_F(Reconciling, WithoutStampsEtcdWinsUnlessItHasGoneBack) {
  put(feed("one"), 0);
  const Instructions listed{{feed("one"), {.ended = true}}};
  EXPECT_THAT(in_words(corrections(catch_up, listed).in_store), ElementsAre("end one"));
  EXPECT_THAT(in_words(corrections(refill, listed).in_store), IsEmpty());
  EXPECT_THAT(in_words(corrections(refill, listed).in_etcd), ElementsAre("keep one"));
}

TEST_F(Reconciling, APauseMovesToItsNewHostGroup) {
  settings.host_groups = {{host}};
  const auto [in_store, in_etcd, strays] =
      corrections(catch_up, {{{Subject::Kind::host, "a." + host}, instruction_for({end_of_time})}});
  EXPECT_THAT(in_words(in_store), ElementsAre("end a.site.test", "keep site.test"));
  EXPECT_EQ(in_words(in_etcd), in_words(in_store));
}

TEST_F(Reconciling, EtcdDropsOldTombstonesAndWhatImportsGaveForPolledFeeds) {
  Change change{shard};
  change.put(Table::tombstone, instruction_rows::row_name(feed("old")), Tombstone{1, Time{1s}});
  change.put(Table::tombstone, instruction_rows::row_name(feed("young")), Tombstone{1, Time{3s}});
  for (const auto* path : {"polled", "waiting"}) {
    put(feed(path), 5);
    change.put(Table::prior, url(path), std::string{"packed"});
  }
  change.put(Table::feed, url("polled"), FeedRecord{.recent = {{.status = 304}}});
  value_or_throw(store.write(std::move(change)));

  const auto key = [](const char* path) { return etcd_records::key_of({}, shard, feed(path)); };
  auto expiry = ExpirySearch{shard}.next(store, {}, Time{2s});
  EXPECT_EQ(expiry.in_etcd,
            (etcd_records::Writes{{key("old"), std::nullopt},
                                  {key("polled"), encode(Instruction{.stamp = 5})}}));
  value_or_throw(store.write(std::move(expiry.in_store)));
  EXPECT_THAT(ExpirySearch{shard}.next(store, {}, Time{2s}).in_etcd, IsEmpty());
  EXPECT_THAT(in_words(corrections(refill, {}).in_etcd),
              ElementsAre("keep polled", "keep waiting", "end young"));
  EXPECT_THAT(in_words(corrections(merge, {{feed("old"), {}}}).in_store), IsEmpty())
      << "the store's tombstone stays";
}

}  // namespace
}  // namespace serene
