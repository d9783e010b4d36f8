#include <gtest/gtest.h>

#include <algorithm>

#include "util/text.hpp"
#include "util/url.hpp"

namespace serene {
namespace {

using namespace std::string_literals;

TEST(Durations, AreReadAsPeopleTypeThem) {
  for (const auto* text : {"90m", "1h30m", " 1H 30M\r\n", "1.5h", "5400 s", "5400000ms"}) {
    EXPECT_EQ(parse_duration(text), 90min) << text;
  }
  EXPECT_EQ(parse_duration("2w1d"), 15 * one_day);
  EXPECT_EQ(parse_duration("0s"), 0s);
}

TEST(Durations, AreNeverGuessed) {
  for (const auto* text :
       {"", "90", "h", "1h30", "-1s", "1y", "1,5h", "1e3s", "inf s", "nan s", "36501d"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(Durations, AreShownInTheirTwoLargestUnits) {
  EXPECT_EQ(describe(0s), "0s");
  EXPECT_EQ(describe(250ms), "250ms");
  EXPECT_EQ(describe(1h + 30min + 59s), "1h 30m");
  EXPECT_EQ(describe(14 * one_day + 59min), "14d");
}

TEST(Times, AreShownInWholeSecondsOfUtc) {
  EXPECT_EQ(to_rfc3339(Time{951'868'799'999ms}), "2000-02-29T23:59:59Z");
  EXPECT_EQ(to_rfc3339(Time{-1ms}), "1969-12-31T23:59:59Z");
  EXPECT_EQ(to_rfc3339(end_of_time), "9999-01-01T00:00:00Z");
}

TEST(Printable, EscapesOnlyWhatCouldControlATerminalOrForgeALine) {
  EXPECT_EQ(printable("café 日本 😀 \"a\\b\""), "café 日本 😀 \"a\\b\"");
  EXPECT_EQ(printable("a\r\n\t\0\x1B[2J\x7F"s), R"(a\r\n\t\x00\x1b[2J\x7f)");
  EXPECT_EQ(printable("\u009B\u2028"), R"(\x9b\u2028)");
  EXPECT_EQ(printable(std::string{'\xE2', '\x80', '\xAE'}), R"(\u202e)");
}

TEST(Printable, EscapesEveryStrayByteAndHalfACharacter) {
  for (int byte = 0x80; byte <= 0xFF; ++byte) {
    const auto shown = printable(std::string(5, static_cast<char>(byte)));
    EXPECT_EQ(std::ranges::count(shown, '\\'), 5) << byte;
    EXPECT_EQ(shown.size(), 20) << byte;
  }
  EXPECT_EQ(printable("a\xF0\x9F\x98"), R"(a\xf0\x9f\x98)");
  // An error shows only the start of a long URL, which may end within a character.
  const auto refusal = Url::parse(std::string(199, 'x') + "日本").error().message;
  EXPECT_NE(refusal.find(R"(x\xe6...)"), std::string::npos) << refusal;
}

}  // namespace
}  // namespace serene
