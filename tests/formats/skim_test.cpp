#include "formats/identity/skim.hpp"

#include <fmt/core.h>

#include <random>

#include "formats/identity/edits.hpp"
#include "tests/formats/samples.hpp"
#include "util/codec.hpp"

namespace serene {
namespace {

constexpr Time now = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};

std::string item(unsigned number, std::string_view more = "") {
  return fmt::format(
      "<item><guid>{0}</guid><title>Post {0}</title><link>/{0}</link><x:creator>Ann</x:creator>"
      "<pubDate>Mon, 01 Dec 2025 10:{0:02}:00 GMT</pubDate>{1}</item>\n",
      number % 60, more);
}

std::string entry(unsigned number) {
  return fmt::format("<entry><id>{0}</id><title>Post {0}</title></entry>", number);
}

// Reads each document both ways, and fails the test if they differ.
class Skim : public testing::Test {
 protected:
  // Gives how many items were passed over.
  std::size_t poll(const std::string& bytes, std::string_view url = sample_url,
                   std::string_view content_type = "") {
    const PollTime time{now, now - 1h, ++polls_};
    auto skimmed = skim_feed(bytes, url, content_type, seen_, time);
    auto feed = parse_feed(bytes, url, content_type);
    EXPECT_TRUE(feed || !skimmed) << bytes;
    if (!feed) return 0;
    auto read = match_feed(std::move(*feed), seen_, time);
    const auto expected = outcome_of(read);
    seen_ = read.matches.seen;
    if (!skimmed) return 0;
    EXPECT_EQ(outcome_of(*skimmed), expected) << bytes;
    return std::ranges::count_if(skimmed->feed.items,
                                 [](const Item& each) { return each.stands_for.has_value(); });
  }

 private:
  // All that a poll stores.
  std::string outcome_of(MatchedFeed& read) const {
    auto& [feed, matches, listed] = read;
    std::string outcome = fmt::format("{} {} {}", feed.title, listed, encode(feed.warnings));
    for (std::size_t index = 0; index < matches.by_item.size(); ++index) {
      const auto& match = matches.by_item[index];
      if (match.unchanged) continue;
      auto& seen = matches.seen.entries[index];
      auto made = to_entry(feed.items[match.item], seen.key, {});
      outcome += note_version(seen, made, match, polls_);
      outcome += fmt::format("{} {} {}", encode(made), match.is_new, match.backfill);
    }
    return outcome + encode(matches.delisted) + encode(matches.seen);
  }

  Seen seen_;
  std::uint32_t polls_ = 0;
};

TEST_F(Skim, OnlyWhatHasChangedIsRead) {
  EXPECT_EQ(poll(rss("<title>A</title>" + item(2) + item(1))), 0);
  EXPECT_EQ(poll(rss("<title>B</title>" + item(3) + item(2) + item(1))), 2);
  EXPECT_EQ(poll(rss(item(3) + item(2, "<description>More</description>") + item(1))), 2);
  EXPECT_EQ(poll(rss(item(3))), 1);
  EXPECT_EQ(poll(rss(item(2) + item(1))), 0) << "they had left the list";
  poll(atom(entry(1)));
  EXPECT_EQ(poll(atom(entry(2) + entry(1))), 1);
}

TEST_F(Skim, AnItemIsReadAgainWhenItsSettingChanges) {
  const auto channel = [](const std::string& attributes, const std::string& more) {
    return "<rss><channel " + attributes + ">" + item(1) + more + "</channel></rss>";
  };
  const auto plain = channel("", "");
  for (const auto& other :
       {channel("xml:base='https://other.test/'", ""),
        channel("xmlns:x='http://purl.org/dc/elements/1.1/'", ""),
        channel("", "<language>de</language>"), "<!DOCTYPE rss [<!ENTITY a 'b'>]>" + plain,
        "<?xml version='1.0' encoding='latin1'?>" + plain,
        channel("", "<title>Broken & mended</title>")}) {
    poll(plain);
    ASSERT_EQ(poll(plain), 1);
    EXPECT_EQ(poll(other), 0) << other;
  }
  poll(plain);
  EXPECT_EQ(poll(plain, "https://moved.test/feed"), 0);
  poll(plain);
  EXPECT_EQ(poll(plain, sample_url, "text/xml; charset=koi8-r"), 0);
  poll(atom("<author><name>Ann</name></author>" + entry(1)));
  EXPECT_EQ(poll(atom("<author><name>Bob</name></author>" + entry(1))), 0);
}

TEST_F(Skim, ALongPrefixIsNotPaidForAtEachItem) {
  const auto prefix = repeated("p", 2'000'000);
  const auto feed = "<rss xmlns:" + prefix + "='u'><channel>" + item(1) +
                    repeated("<item/>", 500'000) + "</channel></rss>";
  poll(feed);
  EXPECT_EQ(poll(feed), 1);
}

TEST_F(Skim, KnownBytesAreNoItemInACommentOrInAnotherItem) {
  for (const auto& quoted : {"<!--" + item(1) + "-->", item(2, item(1)),
                             "<description><![CDATA[" + item(1) + "]]></description>"}) {
    poll(rss(item(1)));
    EXPECT_EQ(poll(rss(item(3) + quoted)), 0) << quoted;
  }
}

TEST_F(Skim, AgreesWithAFullReadingOfAnyRunOfDocuments) {
  const std::vector<std::string> odd{"<!--",
                                     "-->",
                                     "<![CDATA[",
                                     "]]>",
                                     "<item>",
                                     "</item>",
                                     "<items>",
                                     "</items>",
                                     "&",
                                     "\xFF",
                                     "<item/>",
                                     "<language>fr</language>",
                                     "<item><guid>twin</guid><title>Post 1</title></item>"};
  std::size_t passed_over = 0;
  for (unsigned seed = 0; seed < 150 && !HasFailure(); ++seed) {
    std::mt19937 dice{seed};
    const auto below = [&dice](std::size_t limit) { return static_cast<unsigned>(dice() % limit); };
    std::vector<std::string> pieces;
    for (int round = 0; round < 20; ++round) {
      if (pieces.size() > below(12)) pieces.erase(pieces.begin() + below(pieces.size()));
      const auto& extra = odd[below(odd.size())];
      const auto kind = below(10);
      const auto place = pieces.begin() + below(pieces.size() + 1);
      pieces.insert(place, kind == 0 ? extra : item(below(20), kind == 1 ? extra : ""));
      std::string channel;
      for (const auto& piece : pieces) channel += piece;
      passed_over += poll(rss(channel));
    }
  }
  EXPECT_GT(passed_over, 3000);
}

}  // namespace
}  // namespace serene
