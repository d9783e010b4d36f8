#include <deque>
#include <random>

#include "actors/replication/receiver.hpp"
#include "actors/replication/sender.hpp"
#include "storage/rocks_disk.hpp"
#include "tests/storage/fixtures.hpp"

namespace serene {
namespace {

constexpr Shard shard = 255;
constexpr ReplicationLimits small_limits{
    .message_bytes = 2'000, .unsent_bytes = 5'000, .key_bytes = 300};

// A store with both sides of copying, which can be restarted.
struct Replica {
  Replica(std::string name, std::unique_ptr<Disk> its_disk, const ReplicationLimits& its_limits)
      : id{std::move(name), 7}, limits{its_limits}, disk{std::move(its_disk)} {
    store.set_cluster_id(1, true);
    restart();
  }

  void restart() {
    sender.emplace(store, limits);
    receiver.emplace(store, limits);
  }

  void write(const std::string& name, std::optional<std::string> text) {
    Change change{shard};
    text ? change.put(Table::entry, name, *text) : change.erase(Table::entry, name);
    value_or_throw(store.write(std::move(change)));
  }

  Position version() const { return store.head(shard).version; }
  Rows rows() const { return rows_of(*disk, range_of(shard)); }

  ReplicaId id;
  ReplicationLimits limits;
  std::unique_ptr<Disk> disk;
  Store store{*disk, id.store,
              [this](ShardWrite made, const auto&, bool) { sender->note(std::move(made), {}); }};
  std::optional<Sender> sender;
  std::optional<Receiver> receiver;
};

struct Traffic {
  std::size_t bytes = 0;
  std::size_t largest_message = 0;
  std::size_t writes = 0;
  std::size_t snapshot_parts = 0;
  std::size_t delta_parts = 0;

  void count(const Replicate& message) {
    const auto size = encode(message).size();
    bytes += size;
    largest_message = std::max(largest_message, size);
    writes += message.writes.size();
    for (const auto& part : message.parts) ++(part.snapshot ? snapshot_parts : delta_parts);
  }
};

// Stands in for the carrier, as these copies have no events or instructions.
void read_copy_of(Replica& follower, Replica& owner) {
  const auto ours = owner.store.lineage(shard);
  const auto theirs = follower.store.lineage(shard);
  if (ours.covers(theirs.version())) return;
  Change change{shard};
  change.put(Table::carried, "", ours.carried_with(theirs));
  value_or_throw(owner.store.write(std::move(change)));
}

// Sends all that the owner has for the follower, with no loss.
Traffic catch_up(Replica& owner, Replica& follower) {
  Traffic traffic;
  read_copy_of(follower, owner);
  owner.sender->set_followers(shard, {.fed = {follower.id}}, {});
  for (int round = 0; round < 1000; ++round) {
    const auto message = owner.sender->next_for(follower.id.node);
    if (!message) break;
    traffic.count(*message);
    owner.sender->acknowledge(follower.id.node, follower.receiver->receive(*message), {});
  }
  EXPECT_TRUE(owner.sender->report({}).by_shard[shard].followers.at(0).complete);
  EXPECT_EQ(follower.rows(), owner.rows());
  return traffic;
}

class Copying : public testing::TestWithParam<std::string> {
 protected:
  Copying() {
    value_or_throw(a.store.open(shard, 1));
    for (int number = 0; number < 100; ++number)
      a.write(std::to_string(number), std::string(500, 'x'));
    first_copy = catch_up(a, b);
  }

  std::unique_ptr<Disk> disk_for(const char* name) const {
    return GetParam() == "rocks" ? open_rocks_disk(folder / name) : std::make_unique<MemoryDisk>();
  }

  ScratchFolder folder;
  Replica a{"a", disk_for("a"), small_limits};
  Replica b{"b", disk_for("b"), small_limits};
  Traffic first_copy;
};

INSTANTIATE_TEST_SUITE_P(Each, Copying, testing::Values("rocks", "memory"),
                         [](const auto& each) { return each.param; });

TEST_P(Copying, ASnapshotComesInSmallPartsAndWritesFollowIt) {
  EXPECT_GE(first_copy.snapshot_parts, 25);
  EXPECT_LT(first_copy.largest_message, 2 * small_limits.message_bytes);
  a.write("1", "new");
  const auto traffic = catch_up(a, b);
  EXPECT_EQ(traffic.writes, 1);
  EXPECT_EQ(traffic.delta_parts + traffic.snapshot_parts, 0);
}

TEST_P(Copying, AFollowerThatWasAwayIsSentEachChangedKeyOnce) {
  a.restart();
  for (int count = 0; count < 50; ++count)
    a.write("1", std::string(500, 'y') + std::to_string(count));
  a.write("2", std::nullopt);
  EXPECT_LT(catch_up(a, b).bytes, 1'000);
}

TEST_P(Copying, AnOwnerThatDiedWithUncopiedWritesIsCutBack) {
  a.write("1", "never copied");
  a.write("2", std::nullopt);
  a.write("only here", "never copied");
  a.store.close(shard);
  value_or_throw(b.store.open(shard, 2));
  b.write("3", "new");
  const auto traffic = catch_up(b, a);
  EXPECT_EQ(traffic.snapshot_parts, 0);
  EXPECT_LT(traffic.bytes, 2'000);
}

TEST_P(Copying, ACopyWithWritesOfItsOwnIsNotReplacedUntilItHasBeenRead) {
  a.write("only here", "never copied");
  a.store.close(shard);
  value_or_throw(b.store.open(shard, 2));
  const auto before = a.rows();
  b.sender->set_followers(shard, {.fed = {a.id}}, {});
  while (const auto message = b.sender->next_for("a"))
    b.sender->acknowledge("a", a.receiver->receive(*message), {});
  EXPECT_EQ(a.rows(), before);
  EXPECT_TRUE(b.sender->report({}).by_shard[shard].followers.at(0).unread);
  catch_up(b, a);
}

TEST_P(Copying, AWriteIsLackingUntilTheAwaitedReplicaHasItOrIsNoLongerAwaited) {
  const auto has_all_shown = [&] {
    return a.sender->report({}).by_shard[shard].followers.at(0).has_all_shown;
  };
  a.write("1", "shown without b");
  EXPECT_FALSE(a.sender->lacking(shard, a.version())) << "its epoch has no followers yet";
  a.sender->set_followers(shard, {1, {b.id}, {b.id}}, {});
  EXPECT_THAT(a.sender->lacking(shard, a.version()).value(), testing::ElementsAre(b.id));
  EXPECT_FALSE(has_all_shown());

  a.sender->acknowledge("b", b.receiver->receive(a.sender->next_for("b").value()), {});
  EXPECT_THAT(a.sender->lacking(shard, a.version()).value(), testing::IsEmpty());
  EXPECT_TRUE(has_all_shown());

  a.write("1", "not copied");
  a.sender->set_followers(shard, {1, {}, {b.id}}, {});
  EXPECT_THAT(a.sender->lacking(shard, a.version()).value(), testing::ElementsAre(b.id));
  a.sender->set_followers(shard, {1}, {});
  EXPECT_THAT(a.sender->lacking(shard, a.version()).value(), testing::IsEmpty());
}

TEST_P(Copying, WritesThatOverflowTheMemoryComeFromTheLog) {
  for (int number = 0; number < 30; ++number)
    a.write(std::to_string(number), std::string(500, 'y'));
  const auto traffic = catch_up(a, b);
  EXPECT_GT(traffic.delta_parts, 5);
  EXPECT_EQ(traffic.snapshot_parts, 0);
}

TEST_P(Copying, ALogThatNoLongerReachesBackMeansASnapshot) {
  a.restart();
  a.write("1", "new");
  for (int trims = 0; trims < 2; ++trims) a.receiver->trim_logs();
  const auto log = key_of(shard, Table::log);
  EXPECT_THAT(rows_of(*a.disk, {log, end_of(log)}), testing::IsEmpty());
  a.write("2", "new");
  EXPECT_GT(catch_up(a, b).snapshot_parts, 0);
}

TEST_P(Copying, LagIsTheAgeOfTheOldestWriteThatIsNotAcknowledged) {
  const auto lag = [&] { return a.sender->report(Time{5s}).by_shard[shard].followers.at(0).lag; };
  EXPECT_EQ(lag(), 0s);
  a.write("1", "new");
  const auto message = a.sender->next_for("b").value();
  EXPECT_FALSE(a.sender->next_for("b")) << "one message at a time";
  EXPECT_EQ(lag(), 5s);
  a.sender->acknowledge("b", b.receiver->receive(message), {});
  EXPECT_EQ(lag(), 0s);
}

TEST_P(Copying, AWipedNodeRefusesWhatWasMeantForItsOldStore) {
  EXPECT_FALSE(b.receiver->receive({.store = b.id.store + 1}));
}

// Three nodes take turns to own one shard, and restart, over a network that loses, delays and
// repeats messages.
class Weather {
 public:
  explicit Weather(unsigned seed) : random_{seed} {
    for (const auto* name : {"a", "b", "c"})
      nodes_.emplace_back(name, std::make_unique<MemoryDisk>(), small_limits);
    take_over();
  }

  void step() {
    const auto choice = random_() % 200;
    auto& node = any_node();
    if (choice < 2) {
      take_over();
    } else if (choice < 3) {
      value_or_throw(node.store.discard(shard, node.version()));
    } else if (choice < 5) {
      node.receiver->trim_logs();
    } else if (choice < 7) {
      node.restart();
    } else if (choice < 45) {
      write();
    } else if (choice < 55 && !sent_.empty()) {
      const auto& [to, message] =
          sent_[sent_.size() - 1 - random_() % std::min<std::size_t>(sent_.size(), 20)];
      std::ignore = deliver(*to, message);
    } else {
      exchange(random_() % 10 == 0 ? node : *owner_, any_node());
    }
  }

  void check_copies() const {
    for (const auto& node : nodes_) {
      const auto state = states_.find(node.version());
      ASSERT_NE(state, states_.end());
      ASSERT_EQ(node.rows(), state->second);
    }
  }

  void check_that_all_catch_up() {
    owner_->restart();
    for (auto& node : nodes_) {
      if (&node == owner_) continue;
      node.store.close(shard);
      catch_up(*owner_, node);
    }
  }

  Traffic traffic;

 private:
  Replica& any_node() { return nodes_[random_() % nodes_.size()]; }

  void remember() {
    EXPECT_TRUE(states_.emplace(owner_->version(), owner_->rows()).second)
        << "a version names one state";
  }

  // The successor may lag, and its predecessor may go on sending.
  void take_over() {
    if (owner_ != nullptr) owner_->store.close(shard);
    owner_ = &any_node();
    value_or_throw(owner_->store.open(shard, ++epoch_));
    remember();
  }

  void write() {
    const auto text = std::string(random_() % 600, 'x') + std::to_string(random_());
    owner_->write(std::to_string(random_() % 30),
                  random_() % 4 == 0 ? std::nullopt : std::optional{text});
    remember();
  }

  static Result<Replicated> deliver(Replica& to, const Replicate& message) {
    const auto before = to.version();
    auto answer = to.receiver->receive(message);
    EXPECT_GE(to.version(), before) << "a copy never goes back";
    EXPECT_TRUE(to.store.lineage(shard).covers(before)) << "a copy is read before it is replaced";
    return answer;
  }

  void exchange(Replica& from, Replica& to) {
    if (&from == &to) return;
    std::vector<ReplicaId> others;
    for (const auto& node : nodes_) {
      if (&node != &from) others.push_back(node.id);
    }
    if (&from == owner_) from.sender->set_followers(shard, {.fed = others}, {});
    if (&from == owner_ && !from.store.lineage(shard).covers(to.version()) && random_() % 2 == 0) {
      read_copy_of(to, from);
      remember();
    }
    const auto message = from.sender->next_for(to.id.node);
    if (!message) return;
    traffic.count(*message);
    sent_.emplace_back(&to, *message);
    const Result<Replicated> lost = fail(ErrorCode::out_of_reach, "lost");
    const auto answer = random_() % 20 == 0 ? lost : deliver(to, *message);
    if (random_() % 3 == 0) write();
    from.sender->acknowledge(to.id.node, random_() % 20 == 0 ? lost : answer, {});
  }

  std::mt19937 random_;
  std::deque<Replica> nodes_;
  std::vector<std::pair<Replica*, Replicate>> sent_;
  Replica* owner_ = nullptr;
  std::uint64_t epoch_ = 0;
  std::map<Position, Rows> states_{{Position{}, Rows{}}};
};

TEST(Copies, AreAlwaysSomeOwnersStateAtSomeMoment) {
  Traffic all;
  for (unsigned seed = 0; seed < 30 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Weather weather{seed};
    for (int count = 0; count < 600 && !HasFailure(); ++count) {
      weather.step();
      weather.check_copies();
    }
    weather.check_that_all_catch_up();
    all.writes += weather.traffic.writes;
    all.delta_parts += weather.traffic.delta_parts;
    all.snapshot_parts += weather.traffic.snapshot_parts;
  }
  EXPECT_GT(std::min({all.writes, all.delta_parts, all.snapshot_parts}), 200)
      << "no one way of copying may carry the test";
}

}  // namespace
}  // namespace serene
