#include <random>

#include "storage/seen_lists.hpp"
#include "tests/storage/fixtures.hpp"

namespace serene {
namespace {

class SeenLists : public testing::Test {
 protected:
  static constexpr std::size_t entry_bytes = 64;
  static constexpr std::size_t mature = 520 * entry_bytes;

  // As a poll does: new entries come first, and the oldest of a full list leave.
  void add_entries(std::size_t count) {
    std::string added(count * entry_bytes, '\0');
    std::ranges::generate(added, [this] { return static_cast<char>(1 + dice() % 255); });
    list = (added + list).substr(0, mature);
  }

  // Gives the bytes written.
  std::size_t save() {
    Change change{0};
    seen_lists::write(change, disk, "feed", list);
    value_or_throw(disk.write(change.batch));
    std::size_t bytes = 0;
    for (const auto& operation : change.batch) bytes += operation.value.size();
    return bytes;
  }

  std::string stored() const { return seen_lists::read(disk, 0, "feed"); }

  std::mt19937 dice{1};  // NOLINT(bugprone-random-generator-seed): runs must repeat
  std::string list;
  InterruptedDisk disk;
};

TEST_F(SeenLists, EveryVersionReadsBackAndOneThatIsNoChangeIsNotWritten) {
  EXPECT_EQ(stored(), "");
  for (int poll = 0; poll < 300; ++poll) {
    add_entries(poll % 50 == 49 ? 600 : 1 + dice() % 5);
    ASSERT_GT(save(), 0);
    ASSERT_EQ(stored(), list) << poll;
    ASSERT_EQ(save(), 0) << poll;
  }
}

TEST_F(SeenLists, OneNewEntryInAMatureFeedWritesATenthOfTheList) {
  add_entries(520);
  save();
  std::size_t bytes = 0;
  for (int poll = 0; poll < 100; ++poll) {
    add_entries(1);
    bytes += save();
  }
  EXPECT_LT(bytes / 100, mature / 10);
}

TEST_F(SeenLists, AWholeListAsTheFirstReleaseWroteItIsReadAndCarriedOn) {
  add_entries(520);
  value_or_throw(disk.write({{Operation::Kind::put, key_of(0, Table::seen, "feed"), list}}));
  EXPECT_EQ(stored(), list);
  add_entries(1);
  save();
  EXPECT_EQ(stored(), list);
}

TEST_F(SeenLists, AReadThatMeetsANewBaseGivesTheNewList) {
  for (const std::size_t count : {520, 1}) {
    add_entries(count);
    save();
  }
  add_entries(520);
  disk.after_next_get = [this] { save(); };
  EXPECT_EQ(stored(), list);
}

TEST_F(SeenLists, APatchForAnotherBaseIsAnError) {
  for (const std::size_t count : {520, 1}) {
    add_entries(count);
    save();
  }
  value_or_throw(disk.write({{Operation::Kind::put, key_of(0, Table::seen_base, "feed"), list}}));
  EXPECT_EQ(failure_of([this] { stored(); }), "a stored list of seen entries is damaged");
}

}  // namespace
}  // namespace serene
