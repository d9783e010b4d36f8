#include "util/codec.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace serene {
namespace {

using namespace std::string_literals;

struct Old {
  std::string name;
  SERENE_FIELDS(name)
};

struct OldRecord {
  std::string name;
  SERENE_RECORD(name)
};

struct New {
  std::string name;
  int count = 7;
  std::vector<std::string> tags;
  SERENE_FIELDS(name, count, tags)

  bool operator==(const New&) const = default;
};

template <class T>
void expect_encoding(const T& value, const std::string& bytes) {
  EXPECT_EQ(encode(value), bytes);
  EXPECT_TRUE(decode<T>(bytes) == value) << testing::PrintToString(bytes);
}

TEST(Codec, EachKindOfValueHasOneEncoding) {
  expect_encoding(true, "\1");
  expect_encoding(127, "\x7F");
  expect_encoding(128, "\x80\1");
  expect_encoding(-1, std::string(9, '\xFF') + "\1");
  expect_encoding(std::numeric_limits<std::uint64_t>::max(), std::string(9, '\xFF') + "\1");
  expect_encoding(ErrorCode::not_found, "\2");
  expect_encoding(Time{300ms}, "\xAC\2");
  expect_encoding("\0\xFF"s, "\2\0\xFF"s);
  expect_encoding(std::optional<int>{}, "\0"s);
  expect_encoding(std::optional{0}, "\1\0"s);
  expect_encoding(std::vector{4, 5}, "\2\4\5");
  expect_encoding(std::map<int, std::string>{{4, "x"}, {5, ""}}, "\2\4\1x\5\0"s);
  expect_encoding(New{"x", 3, {"y"}}, "\6\1x\3\1\1y");
}

TEST(Codec, CarriesResultsAndTheWholeRangeOfTimes) {
  EXPECT_EQ(decode<Result<int>>(encode(Result<int>{5})), 5);
  const auto failed = decode<Result<int>>(encode(Result<int>{fail(ErrorCode::dns, "no name")}));
  ASSERT_FALSE(failed);
  EXPECT_EQ(failed.error().code, ErrorCode::dns);
  EXPECT_EQ(failed.error().message, "no name");
  for (const Time time : {end_of_time, Time{-1000 * 365 * one_day}}) {
    EXPECT_EQ(decode<Time>(encode(time)), time);
  }
}

TEST(Codec, AnOldReaderSkipsNewFieldsAndANewOneDefaultsThem) {
  const auto by_old = decode<std::vector<Old>>(encode(std::vector{New{"a", 1, {"x"}}, New{"b"}}));
  ASSERT_EQ(by_old.size(), 2);
  EXPECT_EQ(by_old[1].name, "b");
  EXPECT_EQ(decode<std::vector<New>>(encode(by_old)), (std::vector{New{"a", 7}, New{"b", 7}}));
}

TEST(Codec, AnOldWriterKeepsTheNewFieldsOfAStoredRecord) {
  auto record = decode<OldRecord>(encode(New{"a", 1, {"x"}}));
  record.name = "renamed";
  EXPECT_EQ(decode<New>(encode(record)), (New{"renamed", 1, {"x"}}));
}

TEST(Codec, RefusesDamageWithoutTrustingItsSizes) {
  const auto whole = encode(New{std::string(200, 'x'), 300, {"y", "z"}});
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THROW(decode<New>(whole.substr(0, length)), Failure) << length;
  }
  const auto huge = encode(std::uint64_t{1} << 62);
  EXPECT_THROW(decode<std::string>(huge), Failure);
  EXPECT_THROW(decode<std::vector<New>>(huge + whole), Failure);
  EXPECT_THROW(decode<Time>(huge), Failure);
  EXPECT_THROW(decode<int>(std::string(10, '\x80') + "\1"), Failure);
  EXPECT_THROW(decode<New>("\2\5xyzzy"), Failure) << "a field may not reach beyond its record";
}

}  // namespace
}  // namespace serene
