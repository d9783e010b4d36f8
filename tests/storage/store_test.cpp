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
  EXPECT_EQ(restarted.event_bytes(), change.events[0].bytes.size());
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
  ASSERT_EQ(store.write(note("a", "x")), true);
  const auto rows = rows_of(disk);
  const auto version = store.head(shard).version;
  EXPECT_TRUE(store.apply_replicated({shard, version, heard.front().batch}));
  EXPECT_TRUE(store.install({.shard = shard, .version = {9, 9}},
                            [&] { return disk.write(erasure_of(shard)); }));
  EXPECT_TRUE(store.discard(shard, version));
  EXPECT_EQ(rows_of(disk), rows);
}

TEST_F(OpenStore, EpochsOnlyRise) {
  ASSERT_TRUE(store.open(shard, 5));
  EXPECT_FALSE(store.open(shard, 5));
  EXPECT_FALSE(store.open(shard, 4));
  EXPECT_EQ(store.open_epoch(shard), std::nullopt);
}

TEST_F(OpenStore, AWriteThatIsNotReplicatedLeavesTheVersionAlone) {
  const auto version = store.head(shard).version;
  Change change{shard};
  change.put(Table::host, "a", HostRecord{.requests = 3});
  change.replicated = false;
  ASSERT_EQ(store.write(change), true);
  EXPECT_EQ(store.read<HostRecord>(shard, Table::host, "a")->requests, 3);
  EXPECT_EQ(store.head(shard).version, version);
  EXPECT_EQ(heard.size(), 1) << "only the opening";
}

TEST_F(OpenStore, DiscardingAShardSparesItsNeighbourAndTheIdentity) {
  const auto rows = rows_of(disk);
  ASSERT_TRUE(store.open(0, 1));
  store.close(0);
  const auto version = store.head(0).version;
  ASSERT_TRUE(store.discard(0, Position{9, 9}));
  EXPECT_EQ(store.head(0).version, version) << "the copy has changed since";
  ASSERT_TRUE(store.discard(0, version));
  EXPECT_EQ(store.head(0).version, Position{});
  EXPECT_EQ(rows_of(disk), rows);
}

}  // namespace
}  // namespace serene
