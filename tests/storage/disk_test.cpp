#include <atomic>
#include <fstream>
#include <random>
#include <set>
#include <thread>

#include "storage/rocks_disk.hpp"
#include "tests/storage/fixtures.hpp"

namespace serene {
namespace {

using testing::HasSubstr;
using enum Operation::Kind;

// Few enough to collide, from tables of small and of bulky records, with the extreme bytes.
std::string random_key(std::mt19937& random) {
  const auto one_of = [&random](std::string_view bytes) { return bytes[random() % bytes.size()]; };
  constexpr std::string_view extremes{"\0a\xFF", 3};
  std::string key{one_of(extremes), one_of("efilm")};
  for (auto length = random() % 3; length > 0; --length) key += one_of(extremes);
  return key;
}

KeyRange random_range(std::mt19937& random) {
  const auto first = random_key(random);
  if (random() % 2 == 0) return {first, end_of(first)};
  const auto second = random_key(random);
  return {std::min(first, second), std::max(first, second)};
}

Operation random_operation(std::mt19937& random, Rows& model) {
  const auto choice = random() % 20;
  if (choice == 0) {
    const auto range = random_range(random);
    model.erase(model.lower_bound(range.from), model.lower_bound(range.to));
    return {erase_range, range.from, range.to};
  }
  const auto key = random_key(random);
  if (choice < 5) {
    model.erase(key);
    return {erase, key};
  }
  const auto size = random() % 4 * 200;
  return {put, key, model[key] = std::string(size, static_cast<char>(random()))};
}

void write_at_random(Disk& disk, std::mt19937& random, Rows& model) {
  Batch batch;
  for (auto count = random() % 6; count > 0; --count)
    batch.push_back(random_operation(random, model));
  value_or_throw(disk.write(batch));
}

// Both disks keep one contract, so what tests show with the one holds for the other.
class DiskContract : public testing::TestWithParam<std::string> {
 protected:
  ScratchFolder folder;
  std::unique_ptr<Disk> disk =
      GetParam() == "rocks" ? open_rocks_disk(folder / "store") : std::make_unique<MemoryDisk>();
};

INSTANTIATE_TEST_SUITE_P(Each, DiskContract, testing::Values("rocks", "memory"),
                         [](const auto& each) { return each.param; });

TEST_P(DiskContract, RandomOperationsAgreeWithAMap) {
  Rows model;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    std::mt19937 random{seed};
    write_at_random(*disk, random, model);
    const auto key = random_key(random);
    ASSERT_EQ(disk->get(key), model.contains(key) ? std::optional{model[key]} : std::nullopt)
        << seed;
    const auto range = random_range(random);
    ASSERT_EQ(rows_of(*disk, range),
              Rows(model.lower_bound(range.from), model.lower_bound(range.to)))
        << seed;
  }
  EXPECT_GT(model.size(), 5);
  EXPECT_EQ(rows_of(*disk), model);
}

TEST_P(DiskContract, AVisitorMayReadAndMayStop) {
  ASSERT_TRUE(disk->write({{put, "af1", "x"}, {put, "af2", "y"}, {put, "af3", "z"}}));
  std::string visited;
  disk->scan("af", "ag", [&](std::string_view key, std::string_view /*value*/) {
    visited += disk->get(key).value_or("?");
    return key != "af2";
  });
  EXPECT_EQ(visited, "xy");
}

TEST_P(DiskContract, AScanNeverSeesHalfABatch) {
  const auto write_pair = [this](int count) {
    const auto value = std::to_string(count);
    EXPECT_TRUE(disk->write({{put, "ae", value}, {put, "af", value}}));
  };
  write_pair(0);
  std::atomic<bool> finished = false;
  const std::jthread writer{[&] {
    for (int count = 1; count < 2000; ++count) write_pair(count);
    finished = true;
  }};
  do {
    const auto rows = rows_of(*disk);
    ASSERT_EQ(rows.at("ae"), rows.at("af"));
  } while (!finished);
}

TEST_P(DiskContract, AViewDoesNotChange) {
  ASSERT_TRUE(disk->write({{put, "ae", "1"}, {put, "af", "1"}}));
  const auto view = disk->view("aa", "az");
  ASSERT_TRUE(disk->write({{put, "ae", "2"}, {erase, "af"}, {put, "ag", "2"}}));
  EXPECT_EQ(rows_of(*view, {"aa", "az"}), (Rows{{"ae", "1"}, {"af", "1"}}));
  EXPECT_EQ(view->get("ae"), "1");
}

TEST_P(DiskContract, AStagedWriteShowsAllAtOnceOrNever) {
  const Rows before{{"ae1", "old"}, {"ae2", "old"}, {"af1", "old"}, {"bf1", "old"}, {"bf2", "old"}};
  for (const auto& [key, value] : before) ASSERT_TRUE(disk->write({{put, key, value}}));
  const auto stage = [&] {
    auto staged = disk->stage();
    EXPECT_TRUE(staged->add({{erase_range, "aa", "az"}, {put, "ae2", "new"}}));
    EXPECT_TRUE(staged->add({{put, "af2", "new"}, {erase, "bf1"}}));
    return staged;
  };
  stage().reset();
  const auto staged = stage();
  EXPECT_EQ(rows_of(*disk), before);
  ASSERT_TRUE(staged->install());
  EXPECT_EQ(rows_of(*disk), (Rows{{"ae2", "new"}, {"af2", "new"}, {"bf2", "old"}}));
}

TEST_P(DiskContract, EverySyncIsAnswered) {
  const auto write_and_sync = [this] {
    for (int count = 0; count < 5; ++count) {
      EXPECT_TRUE(awaited([this](auto done) { disk->sync(std::move(done)); }));
      EXPECT_TRUE(disk->write({{put, "af", "x"}}));
    }
  };
  const std::jthread other{write_and_sync};
  write_and_sync();
}

class RocksDisk : public testing::Test {
 protected:
  RocksDisk() { write_more(); }

  void write_more() {
    for (int count = 0; count < 200; ++count) {
      std::mt19937 random{seed++};
      write_at_random(*disk, random, model);
    }
  }

  Result<Nothing> back_up(const std::filesystem::path& to) {
    return awaited([&](auto done) { disk->back_up(to, std::move(done)); });
  }

  ScratchFolder folder;
  std::unique_ptr<Disk> disk = open_rocks_disk(folder / "store");
  Rows model;
  unsigned seed = 0;
};

TEST_F(RocksDisk, KeepsEverythingWhenReopened) {
  for (int round = 0; round < 2; ++round) {
    disk.reset();
    disk = open_rocks_disk(folder / "store");
    EXPECT_EQ(rows_of(*disk), model);
    write_more();
  }
}

TEST_F(RocksDisk, WritesTablesInAFormatThatRocksDb7Reads) {
  auto staged = disk->stage();
  ASSERT_TRUE(staged->add({{put, "cf", "staged"}}));
  ASSERT_TRUE(staged->install());
  staged.reset();
  disk.reset();
  std::set<int> formats;
  for (const auto& file : std::filesystem::directory_iterator{folder / "store"}) {
    if (file.path().extension() != ".sst") continue;
    // A table ends with four bytes of format and eight of a magic number.
    formats.insert(std::ifstream{file.path()}.seekg(-12, std::ios::end).get());
  }
  EXPECT_THAT(formats, testing::ElementsAre(5));
}

TEST_F(RocksDisk, OnlyItsOwnerMayLookIntoANewStoreOrABackup) {
  ASSERT_TRUE(back_up(folder / "backup"));
  for (const auto* name : {"store", "backup"})
    EXPECT_EQ(std::filesystem::status(folder / name).permissions(),
              std::filesystem::perms::owner_all);
}

TEST_F(RocksDisk, RefusesASecondOwnerButLetsAnyonePeek) {
  EXPECT_THAT(failure_of([&] { open_rocks_disk(folder / "store"); }), HasSubstr("is locked"));
  write_more();
  EXPECT_EQ(rows_of(*peek_at_rocks_disk(folder / "store")), model);
  EXPECT_EQ(peek_at_rocks_disk(folder / "none"), nullptr);
  EXPECT_FALSE(std::filesystem::exists(folder / "none"));
}

TEST_F(RocksDisk, NamesAFolderThatItCannotUse) {
  std::ofstream{folder / "file"} << "text";
  EXPECT_THAT(failure_of([&] { open_rocks_disk(folder / "file"); }),
              HasSubstr("cannot open the store in " + (folder / "file").string()));
}

TEST_F(RocksDisk, ABackupOpensWholeAndIsNeverOverwritten) {
  ASSERT_TRUE(back_up(folder / "backups/first"));
  auto then = model;
  write_more();
  ASSERT_NE(model, then);
  then[went_back_key()] = "";
  const auto again = back_up(folder / "backups/first");
  ASSERT_FALSE(again);
  EXPECT_THAT(again.error().message, HasSubstr("it exists"));

  disk.reset();
  std::filesystem::remove_all(folder / "store");
  EXPECT_EQ(rows_of(*open_rocks_disk(folder / "backups/first")), then);
}

}  // namespace
}  // namespace serene
