#include <deque>
#include <random>

#include "tests/storage/fixtures.hpp"

namespace serene {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Shard shard = 255;

class FailingDisk : public MemoryDisk {
 public:
  Result<Nothing> write(const Batch& batch) override {
    return full ? fail(ErrorCode::unavailable, "the disk is full") : MemoryDisk::write(batch);
  }

  bool full = false;
};

Change note(const std::string& name, const std::string& text) {
  Change change{shard};
  change.put(Table::found_image, name, text);
  change.log({.url = text});
  return change;
}

class OpenStore : public testing::Test {
 protected:
  OpenStore() { value_or_throw(store.open(shard, 1)); }

  FailingDisk disk;
  std::vector<ShardWrite> heard;
  Store store{disk, 7,
              [this](ShardWrite write, const auto&, bool) { heard.push_back(std::move(write)); }};
};

TEST_F(OpenStore, KeepsItsIdentityAndHeadsAcrossARestart) {
  auto change = note("a", "x");
  change.feeds_added = 2;
  ASSERT_EQ(store.write(change), true);
  store.set_cluster_id(9, true);

  Store restarted{disk, 8};
  EXPECT_EQ(encode(restarted.identity()),
            encode(Store::Identity{.id = 7, .cluster_id = 9, .clustered = true}));
  EXPECT_EQ(encode(restarted.head(shard)), encode(store.head(shard)));
  EXPECT_EQ(restarted.head(shard).feeds, 2);
  EXPECT_EQ(restarted.event_bytes(), 0) << "no shard is open yet";
  ASSERT_TRUE(restarted.open(shard, 2));
  EXPECT_EQ(restarted.event_bytes(), change.events[0].size());
}

TEST_F(OpenStore, RefusesANewerFormatAndChangesNothing) {
  const Store::Identity newer{.format = Store::format_version + 1};
  ASSERT_TRUE(disk.write({{Operation::Kind::put, key_of(0, Table::identity), encode(newer)}}));
  const auto before = rows_of(disk);
  EXPECT_THAT(failure_of([&] { Store{disk, 8}; }), HasSubstr("newer version"));
  EXPECT_EQ(rows_of(disk), before);
}

TEST_F(OpenStore, AGuardedWriteIsAllOrNothing) {
  const auto write_if = [&](std::optional<std::string> value) {
    auto change = note("a", "new");
    change.guard = {key_of(shard, Table::found_image, "a"), std::move(value)};
    return store.write(change);
  };
  const auto empty = rows_of(disk);
  EXPECT_EQ(write_if(""), false);
  EXPECT_EQ(rows_of(disk), empty);
  EXPECT_EQ(write_if(std::nullopt), true);
  EXPECT_EQ(write_if(std::nullopt), false);
  EXPECT_EQ(write_if(encode(std::string{"old"})), false);
  EXPECT_EQ(write_if(encode(std::string{"new"})), true);
  EXPECT_EQ(store.head(shard).last_event, 2);
}

TEST_F(OpenStore, ARefusedWriteLeavesNoTrace) {
  const auto head = encode(store.head(shard));
  const auto rows = rows_of(disk);
  heard.clear();
  disk.full = true;
  EXPECT_EQ(store.write(note("a", "x")).error().message, "the disk is full");
  disk.full = false;
  store.close(shard);
  EXPECT_EQ(store.write(note("a", "x")).error().code, ErrorCode::out_of_reach);
  EXPECT_EQ(encode(store.head(shard)), head);
  EXPECT_EQ(rows_of(disk), rows);
  EXPECT_EQ(store.event_bytes(), 0);
  EXPECT_TRUE(heard.empty());
}

TEST_F(OpenStore, ScansOnePrefixInPages) {
  for (const auto* name : {"a", "b", "b1", "b\xFF", "c"})
    ASSERT_EQ(store.write(note(name, "")), true);
  const auto names_after = [&](std::string_view after) {
    std::vector<std::string> names;
    const auto collect = [&](std::string_view key, std::string_view /*value*/) {
      names.emplace_back(name_in(key));
      return true;
    };
    store.scan(key_of(shard, Table::found_image, "b"), collect,
               key_of(shard, Table::found_image, after));
    return names;
  };
  EXPECT_THAT(names_after(""), ElementsAre("b", "b1", "b\xFF"));
  EXPECT_THAT(names_after("b"), ElementsAre("b1", "b\xFF"));
  EXPECT_THAT(names_after("z"), ElementsAre());
}

TEST_F(OpenStore, AnOpenShardIsNeverOverwrittenAsACopy) {
  const auto snapshot = store.snapshot(shard);
  ASSERT_EQ(store.write(note("a", "x")), true);
  const auto rows = rows_of(disk);
  const auto version = store.head(shard).version;
  EXPECT_EQ(store.apply_replicated({shard, version, snapshot.batch}), version);
  EXPECT_EQ(store.replace({shard, {9, 9}, snapshot.batch}), version);
  EXPECT_EQ(store.discard(shard, version), version);
  EXPECT_EQ(rows_of(disk), rows);
}

TEST_F(OpenStore, DiscardingAShardSparesItsNeighbourAndTheIdentity) {
  const auto rows = rows_of(disk);
  ASSERT_TRUE(store.open(0, 1));
  store.close(0);
  const auto version = store.head(0).version;
  EXPECT_EQ(store.discard(0, Position{9, 9}), version) << "the copy has changed since";
  EXPECT_EQ(store.discard(0, version), Position{});
  EXPECT_EQ(rows_of(disk), rows);
}

// Three nodes take turns to own one shard, over a network that loses, repeats and reorders.
class Replication {
 public:
  explicit Replication(unsigned seed) : random_{seed} {
    for (std::uint64_t id = 1; id <= 3; ++id) nodes_.emplace_back(id, in_flight_);
    take_over();
  }

  void step() {
    const auto choice = random_() % 100;
    if (choice < 2) {
      take_over();
    } else if (choice < 4) {
      auto& store = any_node().store;
      value_or_throw(store.discard(shard, store.head(shard).version));
    } else if (choice < 10) {
      in_flight_.push_back({owner_->store.snapshot(shard), true});
    } else if (choice < 25) {
      write();
    } else if (!in_flight_.empty()) {
      deliver();
    }
  }

  void check_copies() const {
    for (const auto& node : nodes_) {
      const auto state = history_.find(node.store.head(shard).version);
      ASSERT_NE(state, history_.end());
      ASSERT_EQ(rows_of(node.disk, range_of(shard)), state->second);
    }
  }

  void check_that_a_snapshot_catches_up() {
    for (auto& node : nodes_) {
      EXPECT_EQ(node.store.replace(owner_->store.snapshot(shard)),
                owner_->store.head(shard).version);
    }
    check_copies();
  }

  std::size_t writes_followed = 0;

 private:
  struct Sent {
    ShardWrite write;
    bool is_snapshot = false;
  };

  struct Node {
    Node(std::uint64_t id, std::deque<Sent>& network)
        : store{disk, id, [&network](ShardWrite write, const auto&, bool) {
                  network.push_back({std::move(write)});
                }} {}

    MemoryDisk disk;
    Store store;
  };

  Node& any_node() { return nodes_[random_() % nodes_.size()]; }

  void remember() {
    const auto version = owner_->store.head(shard).version;
    EXPECT_TRUE(history_.emplace(version, rows_of(owner_->disk, range_of(shard))).second)
        << "a version names one state";
  }

  // The successor may lag, and the writes of its predecessor may still be on their way.
  void take_over() {
    if (owner_ != nullptr) owner_->store.close(shard);
    owner_ = &any_node();
    value_or_throw(owner_->store.open(shard, ++epoch_));
    remember();
  }

  void write() {
    const auto name = std::to_string(random_() % 8);
    auto change = note(name, std::to_string(random_()));
    change.erase(Table::found_image, std::to_string(random_() % 8));
    value_or_throw(owner_->store.write(change));
    remember();
  }

  void deliver() {
    const auto among = std::min<std::size_t>(in_flight_.size(), 3);
    const auto sent = in_flight_.begin() + static_cast<int>(random_() % among);
    auto& store = any_node().store;
    const auto before = store.head(shard).version;
    const auto after = value_or_throw(sent->is_snapshot ? store.replace(sent->write)
                                                        : store.apply_replicated(sent->write));
    EXPECT_GE(after, before) << "a copy never goes back";
    if (!sent->is_snapshot && after != before) ++writes_followed;
    if (random_() % 4 == 0) in_flight_.erase(sent);
  }

  std::mt19937 random_;
  std::deque<Sent> in_flight_;
  std::deque<Node> nodes_;
  Node* owner_ = nullptr;
  std::uint64_t epoch_ = 0;
  std::map<Position, Rows> history_{{Position{}, Rows{}}};
};

TEST(Copies, AreAlwaysSomeOwnersStateAtSomeMoment) {
  std::size_t writes_followed = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    Replication replication{seed};
    for (int count = 0; count < 300 && !HasFailure(); ++count) {
      replication.step();
      replication.check_copies();
    }
    replication.check_that_a_snapshot_catches_up();
    writes_followed += replication.writes_followed;
  }
  EXPECT_GT(writes_followed, 200) << "snapshots alone must not carry the test";
}

}  // namespace
}  // namespace serene
