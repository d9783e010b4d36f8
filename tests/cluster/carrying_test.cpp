#include "actors/feed/entry_writer.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "actors/replication/carried_events.hpp"
#include "actors/replication/copy_pages.hpp"
#include "storage/event_log.hpp"
#include "storage/instruction_rows.hpp"
#include "storage/seen_lists.hpp"
#include "tests/storage/fixtures.hpp"

namespace serene {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const Url feed = url_of("https://site.test/feed");
const Shard shard = shard_of(feed.host());

struct Copy {
  Copy() { store.set_cluster_id(1, true); }

  void log(const std::string& key, const std::string& revision, Time at = {}) {
    Change change{shard};
    change.log_and_store(
        {.at = at, .feed_url = feed.text(), .entry = Entry{.key = key, .revision = revision}});
    value_or_throw(store.write(std::move(change)));
  }

  void poll(Time at, bool half_stored = false) {
    Change change{shard};
    save_feed(change, feed, {},
              {.next_poll_at = at + 1h, .recent = {{at, 200}}, .half_stored = half_stored});
    value_or_throw(store.write(std::move(change)));
  }

  void delist(const std::string& key, const std::string& revision) {
    Change change{shard};
    change.erase(Table::entry, joined(feed.text(), key));
    seen_lists::write(change, disk, feed.text(), encode(Seen{{{key, revision}}}));
    value_or_throw(store.write(std::move(change)));
  }

  std::vector<std::string> events(Position after = {}) const {
    event_log::Cursor cursor{{shard, after}};
    std::vector<std::string> words;
    for (const auto& event : event_log::read(store, {shard}, cursor, 100))
      words.push_back(event.entry->key + event.entry->revision);
    return words;
  }

  MemoryDisk disk;
  Store store{disk, 7};
};

// The loser was the owner in epoch 1, and the winner is in epoch 2.
class Carrying : public testing::Test {
 protected:
  Carrying() { value_or_throw(loser.store.open(shard, 1)); }

  // The winner starts from what the loser has now.
  void copy_loser() {
    Batch rows;
    for (const auto& [key, value] : rows_of(loser.disk, range_of(shard)))
      rows.push_back({.key = key, .value = value});
    const TransferPart all{.shard = shard, .version = loser.store.head(shard).version};
    value_or_throw(winner.store.install(all, [&] { return winner.disk.write(rows); }));
  }

  void take_over() {
    loser.store.close(shard);
    value_or_throw(winner.store.open(shard, 2));
  }

  // In pages of one row. Gives the instructions.
  Instructions carry() {
    ReadCopy request{shard, loser.store.head(shard).version, winner.store.lineage(shard)};
    Instructions found;
    do {
      EXPECT_FALSE(winner.store.lineage(shard).covers(request.version));
      auto page = value_or_throw(read_copy(loser.store, request, {.message_bytes = 1}));
      found.merge(page.instructions);
      value_or_throw(carry_events(winner.store, {winner.store, {}, "b", Time{1h}}, shard, page));
      request.cursor = page.next;
    } while (request.cursor);
    EXPECT_TRUE(winner.store.lineage(shard).covers(request.version));
    return found;
  }

  Copy loser;
  Copy winner;
};

TEST_F(Carrying, OnlyWhatTheWinnerLacksIsAppended) {
  loser.log("a", "1");
  copy_loser();
  loser.log("b", "1");
  loser.log("c", "1");
  take_over();
  winner.log("d", "1");
  EXPECT_THAT(carry(), IsEmpty());
  EXPECT_THAT(winner.events(), ElementsAre("a1", "d1", "b1", "c1"));
}

TEST_F(Carrying, AnEditThatTheWinnerNeverSawIsFollowedByWhatItHas) {
  loser.log("a", "1");
  copy_loser();
  loser.log("a", "2");
  take_over();
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a1", "a2", "a1"));
}

TEST_F(Carrying, AnEditStandsIfTheWinnerHasNotPolledSince) {
  loser.log("a", "1");
  loser.poll(Time{});
  copy_loser();
  loser.log("a", "2", Time{1ms});
  take_over();
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a1", "a2", "a2"));
  EXPECT_TRUE(load_feed(winner.store, feed)->half_stored) << "the publisher may undo the edit";
}

TEST_F(Carrying, TheLastOfSeveralEditsStandsThoughTheyComeInPages) {
  loser.log("a", "1");
  loser.poll(Time{});
  copy_loser();
  loser.log("a", "2", Time{1ms});
  loser.log("a", "3", Time{2ms});
  take_over();
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a1", "a2", "a2", "a3", "a3"));
}

TEST_F(Carrying, AnEarlierEditFromAThirdCopyDoesNotReplaceOneThatWasCarried) {
  loser.log("a", "1");
  loser.poll(Time{});
  copy_loser();
  loser.log("a", "3", Time{2ms});
  take_over();
  carry();
  const Event earlier{
      .at = Time{1ms}, .feed_url = feed.text(), .entry = Entry{.key = "a", .revision = "2"}};
  CopyPage page;
  page.events[{1, 9}] = encode(earlier);
  value_or_throw(carry_events(winner.store, {winner.store, {}, "b", Time{1h}}, shard, page));
  EXPECT_THAT(winner.events(), ElementsAre("a1", "a3", "a3", "a2", "a3"));
}

TEST_F(Carrying, APollThatWasUnderWayNoticesAnEditThatItsDocumentLacks) {
  loser.log("a", "1");
  loser.poll(Time{});
  copy_loser();
  loser.log("a", "2", Time{1ms});
  take_over();
  const auto polls_before = load_feed(winner.store, feed)->polls;
  const EntryWriter writer{winner.store, feed};
  const auto listing = [](const std::string& revision) {
    return FeedPart{.summary = FeedSummary{.seen = encode(Seen{{{"a", revision, true}}})}};
  };
  EXPECT_FALSE(writer.is_contradicted(listing("1"), polls_before));
  carry();
  EXPECT_TRUE(writer.is_contradicted(listing("1"), polls_before)) << "the edit was taken back";
  EXPECT_FALSE(writer.is_contradicted(listing("2"), polls_before));
  auto edited = listing("3");
  edited.entries.push_back({.entry = {.key = "a", .revision = "3"}});
  EXPECT_FALSE(writer.is_contradicted(edited, polls_before));
}

TEST_F(Carrying, AHalfStoredDocumentIsLaterOnlyInWhatItHasStoredSince) {
  loser.log("a", "1");
  loser.log("b", "1");
  loser.poll(Time{}, /*half_stored=*/true);
  copy_loser();
  loser.log("a", "2", Time{1ms});
  loser.log("b", "2", Time{1ms});
  take_over();
  winner.log("b", "3", Time{2ms});
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a1", "b1", "b3", "a2", "a2", "b2", "b3"));
}

TEST_F(Carrying, WhatAFrozenLoserLogsLateIsOlderThanTheWinnersPoll) {
  loser.log("a", "1", Time{9s});
  take_over();
  winner.log("a", "2", Time{5s});
  winner.poll(Time{5s});
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a2", "a1", "a2"));
}

TEST_F(Carrying, AnEarlierRevisionOfAnEntryThatIsNoLongerListedIsRestated) {
  loser.log("a", "1", Time{1s});
  take_over();
  winner.log("a", "2", Time{2s});
  winner.delist("a", "2");
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a2", "a1", "a2"));
}

TEST_F(Carrying, WhatAFrozenLoserLogsLateIsOlderThoughTheEntryIsNoLongerListed) {
  loser.log("a", "1", Time{9s});
  take_over();
  winner.log("a", "2", Time{5s});
  winner.delist("a", "2");
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a2", "a1", "a2"));
}

TEST_F(Carrying, TheLastOfAFrozenLosersLateEditsStands) {
  loser.log("a", "2", Time{8s});
  loser.log("a", "3", Time{9s});
  take_over();
  winner.delist("a", "1");
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a2", "a3"));
}

TEST_F(Carrying, AnEarlierRevisionIsCarriedThoughTheLaterOneIsNowhereToBeRestated) {
  loser.log("a", "1", Time{1s});
  loser.log("b", "1", Time{1s});
  take_over();
  winner.log("a", "2", Time{2s});
  winner.delist("a", "2");
  value_or_throw(event_log::trim_expired(winner.store, shard, Time{3s}));
  ASSERT_THAT(winner.events(), IsEmpty());
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a1", "b1"));
}

TEST_F(Carrying, AnEntryThatWasNewToALaterSubscriptionIsCarriedThoughTheWinnerKnewIt) {
  loser.log("a", "1", Time{1s});
  value_or_throw(event_log::trim_expired(loser.store, shard, Time{2s}));
  copy_loser();
  loser.log("a", "2", Time{3s});
  take_over();
  winner.delist("a", "1");
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a2"));
}

TEST_F(Carrying, AConsumerIsNotGivenAgainWhatItHadAcknowledged) {
  for (const auto* key : {"a", "b", "c"}) loser.log(key, "1");
  Change change{shard};
  change.put(Table::consumer, "app", ConsumerOffset{1, 2});
  value_or_throw(loser.store.write(std::move(change)));
  take_over();
  carry();
  EXPECT_THAT(winner.events(), ElementsAre("a1", "b1", "c1"));
  const auto offset = event_log::consumers(winner.store, shard).at("app");
  EXPECT_THAT(winner.events(offset.position()), ElementsAre("c1"));
}

TEST_F(Carrying, AConsumerThatIsBehindInTheWinnersLogSkipsNothing) {
  const auto acknowledge = [](Copy& copy) {
    Change change{shard};
    change.put(Table::consumer, "app", ConsumerOffset{1, 2});
    value_or_throw(copy.store.write(std::move(change)));
  };
  loser.log("a", "1");
  copy_loser();
  loser.log("b", "1");
  acknowledge(loser);
  take_over();
  acknowledge(winner);
  winner.log("c", "1");
  carry();
  const auto offset = event_log::consumers(winner.store, shard).at("app");
  EXPECT_THAT(winner.events(offset.position()), ElementsAre("c1", "b1"));
}

TEST(OldTokens, OneThatTurnsUpInAnotherListWasRevoked) {
  const StoredToken kept{.digest = "kept"};
  const StoredToken revoked{.digest = "revoked"};
  Instructions known;
  take_later(known, instruction_rows::from_old_list({{kept}}));
  take_later(known, instruction_rows::from_old_list({{kept, revoked}}));
  EXPECT_FALSE(known.at(instruction_rows::subject_of(kept)).ended);
  EXPECT_TRUE(known.at(instruction_rows::subject_of(revoked)).ended);
}

TEST_F(Carrying, InstructionsAreReadIfAnyHasChanged) {
  copy_loser();
  const Subject subscribed{Subject::Kind::feed, feed.text()};
  const Subject resumed{Subject::Kind::host, "site.test"};
  Change change{shard};
  add_feed(change, loser.store, feed, {}, {});
  change.put(Table::stamp, instruction_rows::row_name(subscribed), 5);
  change.put(Table::tombstone, instruction_rows::row_name(resumed), Tombstone{6});
  value_or_throw(loser.store.write(std::move(change)));
  take_over();
  const Instructions expected{{subscribed, {.stamp = 5}}, {resumed, {.ended = true, .stamp = 6}}};
  EXPECT_EQ(encode(carry()), encode(expected));
}

TEST_F(Carrying, ACopyThatIsStillWrittenToIsNotRead) {
  EXPECT_FALSE(read_copy(loser.store, {shard, loser.store.head(shard).version}, {}));
}

TEST(Lineage, AHigherEpochCoversNothingOfAnotherHistory) {
  const Lineage ours{{{1, 5, 2}, {9, 8, 3}}};
  EXPECT_TRUE(ours.covers({1, 5}));
  EXPECT_FALSE(ours.covers({1, 6}));
  EXPECT_FALSE(ours.covers({2, 1}));
  const Lineage theirs{{{1, 7, 4}, {2, 9, 6}}};
  EXPECT_EQ(ours.last_covered(theirs.own), (EpochEnd{1, 5, 2}));
  EXPECT_EQ(ours.carried_with(theirs), theirs.own);
}

}  // namespace
}  // namespace serene
