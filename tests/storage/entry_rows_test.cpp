#include "storage/entry_rows.hpp"
#include "storage/event_log.hpp"
#include "tests/storage/fixtures.hpp"

namespace serene {
namespace {

class EntryRows : public testing::Test {
 protected:
  EntryRows() { value_or_throw(store.open(0, 1)); }

  static Event event_at(int second, const std::string& title) {
    return {
        .at = Time{1s * second}, .feed_url = "feed", .entry = Entry{.key = "key", .title = title}};
  }

  void announce(int second, const std::string& title) {
    Change change{0};
    change.log_and_store(event_at(second, title));
    value_or_throw(store.write(change));
  }

  void drop_events_before(int second) {
    EXPECT_TRUE(value_or_throw(event_log::trim_expired(store, 0, Time{1s * second})));
  }

  std::string title() const { return entry_rows::read(disk, 0, name).value_or(Entry{}).title; }

  std::ptrdiff_t copies_of(std::string_view text) const {
    return std::ranges::count_if(
        rows_of(disk), [&](const auto& row) { return row.second.find(text) != std::string::npos; });
  }

  const std::string name = joined("feed", "key");
  InterruptedDisk disk;
  Store store{disk, 1};
};

TEST_F(EntryRows, AnEntryIsOnDiskOnceAndOutlivesItsEvent) {
  announce(1, "First");
  EXPECT_EQ(title(), "First");
  EXPECT_EQ(copies_of("First"), 1);
  drop_events_before(2);
  EXPECT_EQ(store.event_bytes(), 0);
  EXPECT_EQ(title(), "First");
  EXPECT_EQ(copies_of("First"), 1);
}

TEST_F(EntryRows, DroppingAnOlderEventDoesNotUndoAnEdit) {
  announce(1, "First");
  announce(2, "Edited");
  drop_events_before(2);
  EXPECT_EQ(title(), "Edited");
  EXPECT_EQ(copies_of("First"), 0);
}

TEST_F(EntryRows, DroppingAnEventDoesNotBringBackAnEntryThatLeftItsFeed) {
  announce(1, "First");
  Change change{0};
  change.erase(Table::entry, name);
  value_or_throw(store.write(change));
  drop_events_before(2);
  EXPECT_EQ(copies_of("First"), 0);
}

TEST_F(EntryRows, AReadThatMeetsTheDropStillFindsTheEntry) {
  announce(1, "First");
  disk.after_next_get = [this] { drop_events_before(2); };
  EXPECT_EQ(title(), "First");
  EXPECT_EQ(store.event_bytes(), 0);
}

TEST_F(EntryRows, AWholeRowBesideItsEventAsTheFirstReleaseWroteThemIsKept) {
  Change change{0};
  change.log(event_at(1, "As announced"));
  change.put(Table::entry, name, Entry{.key = "key", .title = "As stored"});
  value_or_throw(store.write(change));
  EXPECT_EQ(title(), "As stored");
  drop_events_before(2);
  EXPECT_EQ(title(), "As stored");
}

TEST_F(EntryRows, ALostEventIsAnError) {
  announce(1, "First");
  value_or_throw(disk.write({{Operation::Kind::erase, key_of(0, Position{1, 1})}}));
  EXPECT_EQ(failure_of([this] { title(); }), "a stored entry has lost its event");
}

}  // namespace
}  // namespace serene
