#include <fstream>

#include "storage/rocks_disk.hpp"
#include "tests/storage/fixtures.hpp"

namespace serene {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr std::size_t writes = 40;

class WriteAheadLog : public testing::Test {
 protected:
  WriteAheadLog() {
    for (std::size_t number = 0; number < writes; ++number) {
      value_or_throw(disk->write({{Operation::Kind::put, "af" + std::to_string(number), "value"}}));
    }
    value_or_throw(awaited([this](auto done) { disk->sync(std::move(done)); }));
  }

  static fs::path log_in(const fs::path& store) {
    fs::path newest;
    for (const auto& file : fs::directory_iterator{store}) {
      if (file.path().extension() == ".log") newest = std::max(newest, file.path());
    }
    return newest;
  }

  // Copies the store as `kill -9` would leave it, and gives the copy's log.
  fs::path crash() {
    fs::remove_all(copy);
    fs::copy(folder / "store", copy);
    return log_in(copy);
  }

  static void flip_bit(const fs::path& file, std::uintmax_t offset) {
    std::fstream bytes{file, std::ios::in | std::ios::out | std::ios::binary};
    const int byte = bytes.seekg(static_cast<std::streamoff>(offset)).get();
    bytes.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(byte ^ 0x10));
  }

  std::string refusal() const {
    return failure_of([&] { open_rocks_disk(copy); });
  }

  std::size_t rows_recovered() const {
    auto rows = rows_of(*open_rocks_disk(copy));
    rows.erase(went_back_key());
    return rows.size();
  }

  ScratchFolder folder;
  fs::path copy = folder / "copy";
  std::unique_ptr<Disk> disk = open_rocks_disk(folder / "store");
};

TEST_F(WriteAheadLog, AFlippedBitAnywhereInARecordIsAnErrorThatSaysWhatToDo) {
  const auto size = fs::file_size(crash());
  for (auto offset = size / 2; offset < size / 2 + size / writes + 1; ++offset) {
    flip_bit(crash(), offset);
    EXPECT_THAT(failure_of([&] { open_rocks_disk(copy); }), HasSubstr("restore a backup"))
        << offset;
  }
}

TEST_F(WriteAheadLog, ARefusalChangesNothingAndTheOperatorMaySalvage) {
  const auto log = crash();
  const auto middle = fs::file_size(log) / 2;
  flip_bit(log, middle);
  EXPECT_THAT(failure_of([&] { open_rocks_disk(copy); }), HasSubstr((copy / "SALVAGE").string()));
  flip_bit(log, middle);
  EXPECT_EQ(rows_recovered(), writes);

  flip_bit(crash(), middle);
  std::ofstream{copy / "SALVAGE"}.close();
  EXPECT_THAT(rows_recovered(), testing::AllOf(testing::Gt(10), testing::Lt(writes)));
  EXPECT_FALSE(fs::exists(copy / "SALVAGE"));
}

TEST_F(WriteAheadLog, ATornTailCostsOnlyItsOwnWrite) {
  fs::copy(folder / "store/SYNCED", folder / "earlier mark");
  value_or_throw(disk->write({{Operation::Kind::put, "af unsynced", "value"}}));
  const auto log = crash();
  fs::copy(folder / "earlier mark", copy / "SYNCED", fs::copy_options::overwrite_existing);
  fs::resize_file(log, fs::file_size(log) - 3);
  EXPECT_EQ(rows_recovered(), writes);

  // A record whose header reached the disk, and whose body did not.
  std::ofstream{crash(), std::ios::app} << std::string{"crc!\x10\0\1", 7} << std::string(100, '\0');
  EXPECT_EQ(rows_recovered(), writes + 1);
}

TEST_F(WriteAheadLog, IsRefusedIfItLacksAnySyncedByte) {
  const auto size = fs::file_size(crash());
  for (const auto left : {size - 1, size - size / writes, size / 2, std::uintmax_t{0}}) {
    fs::resize_file(crash(), left);
    EXPECT_THAT(refusal(), HasSubstr("lacks writes that had been synced")) << left;
  }
  fs::remove(crash());
  EXPECT_THAT(refusal(), HasSubstr("lacks writes that had been synced"));
}

TEST_F(WriteAheadLog, IsRefusedIfItLacksAnEarlierFile) {
  // This fills the bulky family, whose flush leaves the small rows in the first file alone.
  const auto first = log_in(folder / "store");
  const auto tables = [&] {
    return std::ranges::count(fs::directory_iterator{folder / "store"}, ".blob",
                              [](const auto& file) { return file.path().extension(); });
  };
  for (int number = 0; tables() == 0; ++number) {
    value_or_throw(disk->write(
        {{Operation::Kind::put, "ae" + std::to_string(number), std::string(100'000, 'x')}}));
    value_or_throw(awaited([this](auto done) { disk->sync(std::move(done)); }));
  }
  const auto rows = rows_of(*disk).size();
  ASSERT_NE(crash().filename(), first.filename());
  EXPECT_EQ(rows_recovered(), rows);

  crash();
  ASSERT_TRUE(fs::remove(copy / first.filename()));
  EXPECT_THAT(refusal(), HasSubstr("restore a backup"));
  std::ofstream{copy / "SALVAGE"}.close();
  EXPECT_EQ(rows_recovered(), rows - writes);
  EXPECT_EQ(rows_recovered(), rows - writes);
}

TEST_F(WriteAheadLog, IsRefusedWithoutItsMarkAndSalvagedWhole) {
  crash();
  fs::resize_file(copy / "SYNCED", 0);
  EXPECT_THAT(refusal(), HasSubstr("SYNCED"));
  fs::remove(copy / "SYNCED");
  EXPECT_THAT(refusal(), HasSubstr("SYNCED"));
  std::ofstream{copy / "SALVAGE"}.close();
  EXPECT_EQ(rows_recovered(), writes);
}

TEST_F(WriteAheadLog, AStoreThatLostItsIndexIsNotTakenForANewOne) {
  disk.reset();
  fs::remove(crash());
  fs::remove(copy / "CURRENT");
  EXPECT_THAT(refusal(), HasSubstr("CURRENT"));
}

TEST_F(WriteAheadLog, IsNotNeededAfterACleanStop) {
  disk.reset();
  fs::remove(crash());
  EXPECT_EQ(rows_recovered(), writes);
}

}  // namespace
}  // namespace serene
