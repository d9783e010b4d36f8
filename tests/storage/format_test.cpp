#include <fmt/core.h>

#include "actors/robots/robots_record.hpp"
#include "formats/identity/identity.hpp"
#include "model/instruction.hpp"
#include "storage/event_log.hpp"
#include "storage/memory_disk.hpp"
#include "storage/migrations.hpp"
#include "tests/storage/fixtures.hpp"

// The bytes of format 1. Stores in the field hold them, so a failure here calls for undoing the
// change or for a new format with a migration, never for new bytes. Appending a field passes.
namespace serene {
namespace {

static_assert(Store::format_version == 3, "pin the new format beside these");

std::string in_hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

std::string from_hex(const std::string& hex) {
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

// Neighbouring fields have different values, so that swapping two of them shows.
template <class T>
void expect_stored_as(const T& record, const std::string& hex) {
  const auto stored = attempt([&] { return decode<T>(from_hex(hex)); });
  EXPECT_EQ(stored ? in_hex(encode(*stored)) : "unreadable", in_hex(encode(record))) << hex;
}

Time at(int milliseconds) {
  return Time{Duration{milliseconds}};
}

const Error error{
    .code = ErrorCode::out_of_reach, .message = "m", .retry_at = at(9), .candidates = {"c"}};
const RedirectChain redirects{.url = "u", .visited = {"v"}, .permanent = false};
const Validators validators{.etag = "e", .last_modified = "l"};
const Entry entry{.key = "k",
                  .revision = "r",
                  .id = "i",
                  .url = "u",
                  .title = "t",
                  .author = "a",
                  .published = at(1),
                  .updated = at(2),
                  .summary = "s",
                  .content_html = "c",
                  .image_url = "m",
                  .enclosures = {{.url = "e", .type = "y", .length = 3}}};

TEST(Format1, Keys) {
  EXPECT_EQ(stable_hash(""), 0x2D06800538D394C2) << "XXH3's published value";
  EXPECT_EQ(shard_of("feeds.test"), 249);
  EXPECT_EQ(in_hex(key_of(0xAB, Table::entry, joined("u", "k"))), "ab6575006b");
  EXPECT_EQ(in_hex(key_of(0xAB, Position{1, 0x203})), "ab6c00000000000000010000000000000203");
  const ScheduledJob scheduled{0xAB, JobKind::icon, "h", at(0x102), "s"};
  EXPECT_EQ(in_hex(key_of(scheduled)), "ab71026800000000000000010273");
  EXPECT_EQ(key_of(job_in(key_of(scheduled))), key_of(scheduled));
  EXPECT_EQ(position_in(key_of(0xAB, Position{1, 0x203})), (Position{1, 0x203}));

  using enum Table;
  std::string letters;
  for (const auto table :
       {identity, head, feed, seen, Table::entry, found_image, icon_search, image_lookup, job,
        event, consumer, pause, throttled, host, robots, page, icon, preview, unsubscribed}) {
    letters += static_cast<char>(table);
  }
  EXPECT_EQ(letters, "!hfsemjwqlcxtorpivu");
}

TEST(Format1, TheStoresOwnRecords) {
  expect_stored_as(Store::Identity{.format = 1, .id = 2, .cluster_id = 3, .clustered = true},
                   "0401020301");
  expect_stored_as(ShardHead{.version = {.epoch = 1, .sequence = 2},
                             .feeds = 3,
                             .last_event = 4,
                             .trimmed_to = {.epoch = 5, .sequence = 6},
                             .event_bytes = 7},
                   "09020102030402050607");
  expect_stored_as(Expiring{.expires_at = at(300)}, "02ac02");
  expect_stored_as(Event{.at = at(1),
                         .type = Event::Type::feed,
                         .feed_url = "f",
                         .entry = entry,
                         .entry_key = "k",
                         .url = "u",
                         .media_type = "m",
                         .status = FeedStatus::gone},
                   "2b01040166011e016b017201690175017401610101010201730163016d010601650179010301"
                   "6b0175016d03");
}

TEST(Format1, PostingHistories) {
  PostingHistory history{.learned_at = at(1),
                         .counted_from = at(2),
                         .last_posted = at(3),
                         .safe_wait = 4ms,
                         .slots = {5},
                         .trust = {6}};
  expect_stored_as(history, "09010203000401050106");
  history.came = {7};
  history.foreseen = {8};
  expect_stored_as(history, "0d01020300040105010601070108");
}

TEST(Format1, FeedRecords) {
  expect_stored_as(
      FeedRecord{
          .moved_to = "m",
          .title = "t",
          .site_url = "s",
          .declared_icon = "d",
          .status = FeedStatus::disallowed,
          .validators = validators,
          .body_hash = 3,
          .failures = 4,
          .last_error = error,
          .next_poll_at = at(5),
          .reason = Reason::gone,
          .rhythm = 6ms,
          .freshness = 7ms,
          .hints = {.interval = 8ms, .skip_hours = 9, .skip_days = 10},
          .moving_to = "v",
          .moves_in_a_row = 11,
          .redirects = redirects,
          .recent = {{.at = at(12), .status = 200, .error = ErrorCode::timeout, .entries = 13}}},
      "37016d01740173016402040165016c010304010815016d010901016301050a06070308090a01"
      "760b010601750101760001060cc801010b0d");
  expect_stored_as(
      Seen{.entries = {{.key = "k",
                        .revision = "r",
                        .listed = true,
                        .fingerprint = {.id = 2, .link = 3, .title = 4, .body = 5, .date = 6}}},
           .forgotten_from = 7,
           .forgotten_until = 8,
           .longest_listing = 9},
      "10010b016b017201050203040506070809");
  expect_stored_as(
      OutstandingWait{
          .expires_at = at(1), .failures = 2, .last_error = error, .reason = Reason::retry_after},
      "0d0102010815016d010901016307");
  expect_stored_as(PreviewRecord{.expires_at = at(2), .entries = std::vector{entry}},
                   "220201011e016b017201690175017401610101010201730163016d0106016501790103");
  expect_stored_as(PreviewRecord{.expires_at = at(2), .entries = fail(error)},
                   "0b02000815016d0109010163");
}

TEST(Format1, HostRecords) {
  expect_stored_as(HostRecord{.expires_at = at(1),
                              .last_end = at(2),
                              .last_background_end = at(3),
                              .delays = {{.origin = "o", .delay = 4ms, .confirmed_at = at(5)}},
                              .paused_until = at(6),
                              .pause_reason = "p",
                              .pauses_in_a_row = 7,
                              .failing_feeds = {8},
                              .background_held_until = at(9),
                              .held_for_page = "h",
                              .background_passed_over = 10,
                              .requests = 11,
                              .recent = {{.at = at(12),
                                          .purpose = Purpose::check,
                                          .for_robots = true,
                                          .url = "u",
                                          .status = 13,
                                          .error = ErrorCode::dns}},
                              .slowed_to = 14ms,
                              .slowed_until = at(15)},
                   "200102030104016f04050601700701080901680a0b01080c060101750d010c0e0f");
  expect_stored_as(
      RobotsRecord{.expires_at = at(1),
                   .fetched_at = at(2),
                   .fresh_until = at(3),
                   .status = 4,
                   .rules = {.own_group = true,
                             .rules = {{.pattern = "p", .allow = false, .inherited = true}},
                             .crawl_delay = 5ms},
                   .suspended = true,
                   .redirects = redirects},
      "170102030409010104017000010105010106017501017600");
}

TEST(Format1, PageAndIconRecords) {
  expect_stored_as(
      ImageLookup{.page_url = "p", .feed_url = "f", .entry_key = "k", .give_up_at = at(1)},
      "0701700166016b01");
  expect_stored_as(PageRecord{.expires_at = at(1),
                              .status = PageStatus::gone,
                              .image_url = "i",
                              .attempts = 2,
                              .next_attempt_at = at(3),
                              .throttled_rest = 4ms,
                              .redirects = redirects},
                   "1001060169020301040106017501017600");
  expect_stored_as(IconRecord{.expires_at = at(2),
                              .checked_at = at(3),
                              .next_check_at = at(4),
                              .usable = true,
                              .media_type = "m",
                              .validators = validators,
                              .bytes = "b",
                              .redirects = redirects},
                   "1502030401016d040165016c01620106017501017600");
  expect_stored_as(IconSearch{.candidates = {"c"},
                              .first = true,
                              .next_at = at(2),
                              .searched_at = at(3),
                              .icon_url = "i",
                              .media_type = "m",
                              .digest = 4},
                   "0c010163010201030169016d04");
}

TEST(Format2, AFormat1StoreGainsASubscriptionForEachFeedAndKeepsAllElse) {
  MemoryDisk disk;
  const Rows released{{key_of(0, Table::identity), from_hex("0401020301")},
                      {key_of(7, Table::head), from_hex("09020102030402050607")},
                      {key_of(7, Table::feed, "one"), encode(FeedRecord{.title = "t"})},
                      {key_of(255, Table::feed, "two"), encode(FeedRecord{})}};
  for (const auto& [key, value] : released) ASSERT_TRUE(disk.write({{.key = key, .value = value}}));

  auto expected = released;
  expected[key_of(0, Table::identity)] = from_hex("050302030100");
  expected[from_hex("0762") + "one"] = expected[from_hex("ff62") + "two"] =
      from_hex("0700000100000000");
  for (int run = 0; run < 2; ++run) {
    migrate(disk);
    EXPECT_EQ(rows_of(disk), expected);
  }
}

TEST(Format3, AFormat2StoreGainsTombstonesAndARowForEachToken) {
  for (const bool clustered : {false, true}) {
    MemoryDisk disk;
    const Rows released{
        {key_of(0, Table::identity), from_hex("04020203") + static_cast<char>(clustered)},
        {from_hex("0054"), from_hex("090106016e0203016400")},
        {from_hex("076b") + "removed", from_hex("09")},
        {from_hex("076b") + "again", from_hex("09")},
        {from_hex("0762") + "again", from_hex("0400000100")}};
    for (const auto& [key, value] : released)
      ASSERT_TRUE(disk.write({{.key = key, .value = value}}));

    Rows expected{
        {key_of(0, Table::identity), from_hex("05030203") + static_cast<char>(clustered) + '\0'},
        {from_hex("074b") + "fremoved", from_hex("03000109")},
        {from_hex("0762") + "again", from_hex("0400000100")}};
    if (!clustered) {
      expected[from_hex("0054") + "ZA"] = from_hex("06016e02030164");
      expected[from_hex("004b") + "t"] = encode(Tombstone{0, end_of_time});
    }
    migrate(disk);
    EXPECT_EQ(rows_of(disk), expected);
  }
}

TEST(Format3, InstructionsAndHistories) {
  expect_stored_as(Instruction{.paused_until = at(2),
                               .ended = true,
                               .gap = 3ms,
                               .stamp = 4,
                               .prior = "p",
                               .token = StoredToken{"n", Scope::admin, at(3), "d"}},
                   "15010204000001000101030401700106016e02030164");
  expect_stored_as(History{{1, 2, 0}, {3, 4, 5}}, "0202010203030405");
}

// Appends a field to a record and to every record within it, as a newer release might.
struct NewerRelease {
  void extend(auto& /*value*/) {}
  void extend(Position& /*never extended*/) {}
  template <class T>
  void extend(std::optional<T>& value) {
    extend(value.emplace());
  }
  template <class T>
  void extend(std::vector<T>& values) {
    extend(values.emplace_back());
  }
  void extend(Record auto& record) {
    const auto field = fmt::format("<new field {}>", added.size());
    record.unknown_fields = UnknownFields{added.emplace_back(field)};
    std::apply([&](auto&... member) { (extend(member), ...); }, record.fields());
  }

  std::vector<std::string> added;
};

template <class T>
void expect_new_fields_kept() {
  T record;
  NewerRelease newer;
  newer.extend(record);
  const auto rewritten = encode(decode<T>(encode(record)));
  for (const auto& field : newer.added) {
    EXPECT_NE(rewritten.find(field), std::string::npos) << typeid(T).name() << field;
  }
}

template <class... Records>
void expect_new_fields_kept_in() {
  (expect_new_fields_kept<Records>(), ...);
}

TEST(NewerFormat, ARewrittenRecordKeepsTheFieldsThatThisReleaseDoesNotKnow) {
  expect_new_fields_kept_in<Store::Identity, ShardHead, Tombstone, ConsumerOffset, Subscription,
                            FeedRecord, Seen, Event, OutstandingWait, HostRecord, RobotsRecord,
                            ImageLookup, PageRecord, IconRecord, IconSearch>();
}

}  // namespace
}  // namespace serene
