#include "actors/cluster/shard_table.hpp"

#include <gmock/gmock.h>

#include "actors/cluster/peer_history.hpp"

namespace serene {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

const ReplicaId a{"a", 1};
const ReplicaId b{"b", 2};
const ReplicaId c{"c", 3};

LocalView seen_by(const ReplicaId& me, const std::vector<ReplicaId>& peers) {
  LocalView view{.me = {.replica = me, .incarnation = 10}};
  for (const auto& peer : peers) {
    view.peers.push_back({.replica = peer});
    view.reachable.insert(peer.node);
  }
  return view;
}

// A shard for which the nodes rank in the order a, b, c.
Shard ranked_in_order() {
  const auto shards = all_shards();
  return *std::ranges::find_if(shards, [](Shard shard) {
    return wanted_standby({}, shard, seen_by(c, {a, b})) == a &&
           wanted_standby({}, shard, seen_by(a, {b, c})) == b;
  });
}

const Shard shard = ranked_in_order();

TEST(ShardTable, TheFirstTableGivesEachShardToItsNewestCopy) {
  std::vector<Member> members;
  for (const auto& replica : {a, b, c}) {
    members.push_back({.replica = replica,
                       .cluster_id = 9,
                       .clustered = true,
                       .versions{shard_count, Position{1, 5}}});
  }
  members.back().versions[shard] = {2, 1};
  const auto table = bootstrap_table(members, {}, {});
  EXPECT_EQ(table.rows.at(shard).owner, c);
  EXPECT_EQ(table.rows.at(shard).epoch, 2);
  EXPECT_FALSE(table.rows.at(shard).no_wait_needed) << "a node may still be fetching";
}

TEST(ShardTable, OnlyTheStandbyClaimsAndOnlyOnceTheOwnerHasDeparted) {
  const ShardRow row{.owner = a, .incarnation = 5, .standby = b};
  auto standby = seen_by(b, {c});
  auto third = seen_by(c, {b});
  EXPECT_FALSE(should_claim(row, shard, standby));
  standby.departed = third.departed = {"a"};
  EXPECT_TRUE(should_claim(row, shard, standby));
  EXPECT_FALSE(should_claim(row, shard, third));
}

TEST(ShardTable, ALaggingCopyClaimsOnlyWhenTheOwnersIsLost) {
  const ShardRow row{.owner = a, .incarnation = 5, .lagging = c};
  auto lagging = seen_by(c, {b});
  auto empty = seen_by(b, {c});
  lagging.departed = empty.departed = {"a"};
  EXPECT_FALSE(should_claim(row, shard, lagging));
  lagging.given_up = empty.given_up = {"a"};
  EXPECT_TRUE(should_claim(row, shard, lagging));
  EXPECT_FALSE(should_claim(row, shard, empty));
}

TEST(ShardTable, AWipedOwnerLeavesItsShardToTheStandby) {
  const ShardRow row{.owner = a, .incarnation = 5, .standby = b};
  const ReplicaId wiped{"a", 99};
  EXPECT_FALSE(should_claim(row, shard, seen_by(wiped, {b, c})));
  EXPECT_TRUE(should_claim(row, shard, seen_by(b, {wiped, c})));
}

TEST(ShardTable, AClaimWaitsUnlessTheShardWasReleasedAndTheTableIsCurrent) {
  const Member me{.replica = b, .incarnation = 10};
  const ShardRow held{
      .owner = a, .incarnation = 5, .epoch = 7, .standby = b, .no_wait_needed = true};
  EXPECT_FALSE(claimed(held, me, {{7, 1}}, {}).no_wait_needed);
  EXPECT_EQ(claimed(held, me, {{7, 1}}, {}).lagging, a);
  EXPECT_TRUE(claimed(handed_over(held), me, {{7, 1}}, {}).no_wait_needed);
  EXPECT_EQ(claimed(handed_over(held), me, {{7, 1}}, {}).standby, a);

  const auto after_a_restore = claimed(handed_over(held), me, {{20, 1}}, {});
  EXPECT_FALSE(after_a_restore.no_wait_needed);
  EXPECT_GT(after_a_restore.epoch, 20);
  const Member other{.replica = a, .incarnation = 11};
  EXPECT_NE(after_a_restore.epoch, claimed(held, other, {{20, 1}}, {}).epoch)
      << "under another table";
}

TEST(ShardTable, AClaimByACopyThatWasNotInSyncIsALossUntilOneThatWasIsRead) {
  const ShardRow held{.owner = a, .incarnation = 5, .epoch = 7, .standby = b};
  EXPECT_THAT(claimed(held, {.replica = b}, {}, Time{9s}).losses, IsEmpty());
  EXPECT_THAT(claimed(held, {.replica = c}, {{8, 1}}, Time{9s}).losses, IsEmpty())
      << "the table was restored from before this copy was claimed";
  EXPECT_EQ(
      claimed(held, {.replica = c}, {{8, 1}}, Time{9s}, /*holder_is_away=*/true).losses.size(), 1);
  auto row = claimed(held, {.replica = c}, {.last_event_at = Time{2s}}, Time{9s});
  EXPECT_THAT(row.losses, ElementsAre(Loss{{a, b}, Time{2s}, Time{9s}}));
  note_copy_read(row, {.replica = {"b", 99}});
  EXPECT_EQ(row.losses.size(), 1) << "that is another disk";
  note_copy_read(row, {.replica = b});
  EXPECT_THAT(row.losses, IsEmpty());
}

TEST(ShardTable, ATableThatIsFoundedWithoutANodeMissesItsStore) {
  const Member member{
      .replica = a, .cluster_id = 9, .clustered = true, .versions{shard_count, Position{}}};
  auto row = bootstrap_table({member}, {"b"}, {}).rows.at(shard);
  for (const bool newcomer : {true, false}) {
    note_copy_read(row, {.replica = {"b", 99}, .newcomer = newcomer});
    EXPECT_EQ(row.losses.size(), 1) << "that store was empty when it came";
  }
  note_copy_read(row, {.replica = b});
  EXPECT_THAT(row.losses, IsEmpty());
}

TEST(ShardTable, AnEmptyStoreWaitsOnlyWhileAShardHasNoOtherCopy) {
  const ShardTable table{.rows = {{.owner = a, .epoch = 7, .standby = b}}};
  const Member empty{.replica = {"a", 99}};
  EXPECT_TRUE(replaces_needed_store(table, empty, {empty, {.replica = c}}));
  EXPECT_FALSE(replaces_needed_store(table, empty, {empty, {.replica = b}}));
  EXPECT_FALSE(replaces_needed_store(table, {.replica = c}, {{.replica = c}}));
}

TEST(ShardTable, ANodeThatCannotPollHandsOverToOneThatCanAndKeepsItsCopies) {
  const ShardRow row{.owner = a, .incarnation = 10, .standby = b};
  auto owner = seen_by(a, {b, c});
  owner.me.unable = true;
  EXPECT_TRUE(should_hand_over(row, shard, owner));
  owner.peers.front().unable = true;
  EXPECT_EQ(wanted_standby(row, shard, owner), c);
  owner.peers.back().unable = true;
  EXPECT_FALSE(should_hand_over(row, shard, owner));

  auto successor = seen_by(b, {a, c});
  successor.peers.front().unable = true;
  EXPECT_EQ(wanted_standby(handed_over(row), shard, successor), a);
  EXPECT_FALSE(should_hand_over(handed_over(row), shard, successor));
}

TEST(ShardTable, AClaimantThatPassesOnStaysTheStandbyOnlyIfItIsInSync) {
  const ShardRow row{.owner = a, .incarnation = 10};
  EXPECT_EQ(passed_on(row, b, true), (ShardRow{.owner = b, .standby = a, .no_wait_needed = true}));
  EXPECT_EQ(passed_on(row, b, false), (ShardRow{.owner = b, .no_wait_needed = true, .lagging = a}));
}

TEST(ShardTable, AGoodStandbyIsFedUntilItsReplacementIsInSync) {
  const ShardRow row{.owner = b, .incarnation = 10, .standby = c};
  const auto view = seen_by(b, {a, c});
  EXPECT_THAT(followers_of(row, shard, view), UnorderedElementsAre(a, c));
  EXPECT_EQ(with_standby(row, a, {c}, false).standby, c);
  EXPECT_EQ(with_standby(row, a, {}, false).standby, c) << "it only lags";
  EXPECT_FALSE(should_hand_over(row, shard, view));

  const auto replaced = with_standby(row, a, {a, c}, false);
  EXPECT_THAT(followers_of(replaced, shard, view), ElementsAre(a));
  EXPECT_TRUE(should_hand_over(replaced, shard, view));
}

TEST(ShardTable, ANodeThatHasJustLeftIsWaitedFor) {
  const auto row =
      with_standby({.owner = a, .incarnation = 10, .standby = b}, b, {}, /*lost=*/true);
  EXPECT_EQ(row, (ShardRow{.owner = a, .incarnation = 10, .lagging = b}));
  auto view = seen_by(a, {c});
  view.awaited = {"b"};
  EXPECT_THAT(followers_of(row, shard, view), IsEmpty());
  view.me.draining = true;
  EXPECT_THAT(followers_of(row, shard, view), ElementsAre(c));
  EXPECT_THAT(followers_of(row, shard, seen_by(a, {c})), ElementsAre(c));
}

TEST(ShardTable, AStandbyThatStoresNothingIsReplaced) {
  auto view = seen_by(a, {b, c});
  view.failing = {"b"};
  EXPECT_THAT(followers_of({.owner = a, .lagging = b}, shard, view), UnorderedElementsAre(b, c));
}

class Peers : public testing::Test {
 protected:
  Peers() { read(0s, true, true); }

  void read(Duration at, bool listed, bool reachable) {
    view.reachable = reachable ? std::set<std::string>{"b"} : std::set<std::string>{};
    history.update(view, {"b"},
                   listed ? std::vector<Member>{{.replica = b}} : std::vector<Member>{}, Time{at});
  }

  PeerHistory history{
      {.for_key = 3s, .for_link = 12s, .rebuild_after = 3min, .give_up_after = 10min}};
  LocalView view;
};

TEST_F(Peers, OneMissedReadOfAKeyTakesNothing) {
  for (const bool reachable : {true, false}) {
    read(reachable ? 10s : 20s, false, reachable);
    EXPECT_THAT(view.departed, IsEmpty());
    EXPECT_EQ(view.peers.size(), 1);
    EXPECT_TRUE(history.in_doubt());
    read(reachable ? 11s : 21s, true, true);
  }
}

TEST_F(Peers, ANodeThatIsStillInReachHasTimeToRenewItsKey) {
  read(10s, false, true);
  read(12s, false, true);
  EXPECT_THAT(view.departed, IsEmpty());
  read(14s, false, true);
  EXPECT_THAT(view.departed, ElementsAre("b"));
}

TEST_F(Peers, ADeadNodeDepartsIsAwaitedAndIsAtLastGivenUp) {
  read(10s, false, false);
  read(10250ms, false, false);
  EXPECT_THAT(view.departed, ElementsAre("b"));
  EXPECT_THAT(view.awaited, ElementsAre("b"));
  read(4min, false, false);
  EXPECT_THAT(view.awaited, IsEmpty());
  EXPECT_THAT(view.given_up, IsEmpty());
  read(11min, false, false);
  EXPECT_THAT(view.given_up, ElementsAre("b"));
}

TEST_F(Peers, OneFailedCheckDoesNotRestartTheWaitForADeadNode) {
  read(10s, false, false);
  read(11s, false, false);
  history.note_etcd_lost();
  read(11min, false, false);
  read(11min + 3s, false, false);
  EXPECT_THAT(view.given_up, ElementsAre("b"));
}

TEST_F(Peers, NobodyDepartsJustAfterAnOutageOfEtcd) {
  history.note_etcd_lost();
  read(20min, false, false);
  read(20min + 2s, false, false);
  EXPECT_THAT(view.departed, IsEmpty());
}

TEST_F(Peers, ANodeBehindACutLinkIsNotAwaitedForLong) {
  read(10s, true, false);
  EXPECT_THAT(view.awaited, ElementsAre("b"));
  read(23s, true, false);
  EXPECT_THAT(view.awaited, IsEmpty());
}

}  // namespace
}  // namespace serene
