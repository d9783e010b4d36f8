#include "formats/identity/identity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "tests/formats/samples.hpp"

namespace serene {
namespace {

constexpr Time today = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};

// The title and the link both come from `name`. Day 0 is no date.
Item post(const std::string& id, const std::string& name, int day, const std::string& body) {
  Item item{.id = id, .url = "https://site.test/" + name, .title = {name}, .content = {body}};
  if (day != 0) item.published = today - 5000 * one_day + day * one_day;
  return item;
}

class Identity : public testing::Test {
 protected:
  // One letter a match: Added, Updated, or a dot for no news.
  std::string poll(std::vector<Item> items) {
    last = match_entries(last.seen, {.items = std::move(items)}, today);
    std::string news;
    for (const auto& match : last.by_item) {
      news += std::string_view{".AU"}.at(static_cast<std::size_t>(match.novelty));
    }
    return news;
  }

  std::string key(std::size_t index) const { return last.by_item.at(index).key; }

  EntryMatches last;
};

TEST_F(Identity, OnlyAChangeOfContentIsAnUpdate) {
  EXPECT_EQ(poll({post("1", "a", 1, "x"), post("2", "b", 2, "y")}), "AA");
  const auto first = key(0);
  EXPECT_EQ(poll({post("2", "b", 2, "y"), post("1", "a", 9, "x")}), "..");
  EXPECT_EQ(poll({post("1", "renamed", 9, "edited"), post("2", "b", 2, "y")}), "U.");
  EXPECT_EQ(key(0), first);
}

TEST_F(Identity, ANewRevisionRuleAnnouncesNothingAndThenSeesItsOwnField) {
  const RevisionRule with_dates = [](const Item& item, std::uint64_t body) {
    return revision_rules().front()(item, body) + item.published->time_since_epoch().count();
  };
  const std::array newer{revision_rules().front(), revision_rules().back(), with_dates};
  const auto by_newer_release = [&](const Item& item) {
    last = match_entries(last.seen, {.items = {item}}, today, newer);
    return last.by_item.at(0).novelty;
  };
  poll({post("1", "a", 1, "x")});
  const auto before = last;
  EXPECT_EQ(by_newer_release(post("1", "a", 1, "edited")), Novelty::updated);
  last = before;
  EXPECT_EQ(by_newer_release(post("1", "a", 1, "x")), Novelty::none);
  EXPECT_EQ(by_newer_release(post("1", "a", 2, "x")), Novelty::updated);

  const auto upgraded = last;
  EXPECT_EQ(poll({post("1", "a", 2, "x")}), ".") << "an older node takes the feed over";
  last = upgraded;
  EXPECT_EQ(poll({post("1", "a", 2, "edited")}), "U");
}

TEST_F(Identity, AnItemThatLeavesAndReturnsIsNoNewsButIsStoredAgain) {
  poll({post("1", "a", 1, "x")});
  const auto first = key(0);
  EXPECT_EQ(poll({}), "");
  EXPECT_THAT(last.delisted, testing::ElementsAre(first));
  EXPECT_EQ(poll({post("1", "a", 1, "x")}), ".");
  EXPECT_TRUE(last.by_item.at(0).newly_listed);
  poll({post("1", "a", 1, "x")});
  EXPECT_FALSE(last.by_item.at(0).newly_listed);
}

TEST_F(Identity, SurvivesFlippedAndRegeneratedGuids) {
  poll({post("http://site.test/1", "a", 1, "x")});
  EXPECT_EQ(poll({post("https://site.test/1", "a", 1, "x")}), ".");
  EXPECT_EQ(poll({post("new", "a", 1, "x")}), ".");
  EXPECT_EQ(poll({post("newer", "a", 2, "x")}), ".");
  EXPECT_EQ(poll({post("newest", "a", 2, "edited")}), "U");
  EXPECT_EQ(poll({post("twin", "a", 2, "edited"), post("newest", "a", 2, "edited")}), "A.");
}

TEST_F(Identity, ADailyPostWithOneLinkAndTitleIsNewEachDay) {
  for (int day = 1; day < 4; ++day) {
    const auto id = std::to_string(day);
    EXPECT_EQ(
        poll({post("w" + id, "weather", day, "rain " + id), post("c" + id, "comic", day, "")}),
        "AA");
  }
  poll({post("2", "strip", 2, "same"), post("1", "strip", 1, "same")});
  EXPECT_EQ(poll({post("3", "strip", 3, "same"), post("2", "strip", 2, "same")}), "A.");
}

TEST_F(Identity, ItemsWithOneGuidOrNoneKeepTheirOwnKeys) {
  for (const std::string id : {"shared", ""}) {
    last = {};
    EXPECT_EQ(poll({post(id, "a", 1, "x"), post(id, "b", 1, "y"), post(id, "b", 1, "y")}), "AA");
    const auto second = key(1);
    EXPECT_EQ(poll({post(id, "c", 2, "z"), post(id, "b", 1, "edited")}), "AU");
    EXPECT_EQ(key(1), second);
    EXPECT_EQ(poll({post(id, "d", 3, "w")}), "A");
  }
}

TEST_F(Identity, ASignedMediaUrlIsNoUpdate) {
  auto episode = post("1", "a", 1, "x");
  episode.enclosures = {{"https://cdn.test/1.mp3?signature=1"}};
  poll({episode});
  episode.enclosures = {{"https://cdn.test/1.mp3?signature=2"}};
  EXPECT_EQ(poll({episode}), ".");
}

TEST_F(Identity, AStockNoticeOfTheSameDayIsNewWhileOthersKeepTheirAddress) {
  const auto document = [](const std::string& number, const std::string& text) {
    auto notice = post(number, "notice", 1, text);
    notice.url += "?id=" + number;
    std::vector items{notice};
    for (const std::string name : {"a", "b", "c"})
      items.emplace_back(post(name, name, 1, name)).url += "?from=" + number;
    return items;
  };
  poll(document("1", "Apply now"));
  EXPECT_EQ(poll(document("2", "Apply now")), "A...");
  EXPECT_EQ(poll(document("3", "Apply soon")), "A...");
}

TEST_F(Identity, ASignedPictureInTheTextIsNoUpdate) {
  poll({post("1", "a", 1, "Why? <img src='/a?s=1'> <a href=/b.jpg?s=1>b</a> <a href=/c?p=1>")});
  EXPECT_EQ(
      poll({post("1", "a", 1, "Why? <img src='/a?s=2'> <a href=/b.jpg?s=2>b</a> <a href=/c?p=1>")}),
      ".");
  EXPECT_EQ(
      poll({post("1", "a", 1, "Why? <img src='/a?s=2'> <a href=/b.jpg?s=2>b</a> <a href=/c?p=2>")}),
      "U");
}

TEST_F(Identity, WhatTheFirstReleaseMisreadIsNotAnnouncedAgain) {
  for (const std::string guid : {"<guid>1</guid>", ""}) {
    const auto feed = feed_in(rss("<item>" + guid +
                                  "<title>a</title><link>magnet:?xt=1</link><enclosure "
                                  "url='magnet:?xt=1'/><image>/a.png</image></item>"));
    auto misread = feed;
    misread.items[0] = {.id = feed.items[0].id, .title = {"a"}};
    last = match_entries({}, misread, today, revision_rules().first(1));
    const auto stored = key(0);
    EXPECT_EQ(poll(feed.items), ".");
    EXPECT_EQ(key(0), stored);
  }
}

TEST_F(Identity, ANewEntryDatedAmongTheForgottenIsNew) {
  const auto numbered = [](int day) {
    return post(std::to_string(day), std::to_string(day), day, "");
  };
  for (int day = 1; day <= 800; ++day) poll({numbered(day)});
  EXPECT_EQ(poll({numbered(100), post("found", "found", 100, "")}), ".A");
  for (int day = 801; day <= 3000; ++day) poll({numbered(day)});
  EXPECT_EQ(last.seen.traces.size(), 2000);
  EXPECT_EQ(poll({post("old", "old", 2, ""), post("late", "late", 2999, "")}), "AA");
  EXPECT_TRUE(last.by_item.at(0).maybe_forgotten);
  EXPECT_FALSE(last.by_item.at(1).maybe_forgotten);
}

// Applications store keys, so a release must not change them.
TEST_F(Identity, KeysAreTheSameOnANodeThatRemembersNothing) {
  poll({post("0", "z", 1, "w")});
  poll({post("1", "a", 1, "x"), post("", "b", 2, "y")});
  const std::vector remembering{key(0), key(1)};
  last = {};
  poll({post("", "b", 2, "edited"), post("1", "edited", 1, "x")});
  EXPECT_THAT(remembering, testing::ElementsAre(key(1), key(0)));
  EXPECT_THAT(remembering, testing::ElementsAre("65cd25028f98f158", "819b2b076dc70044"));
}

TEST_F(Identity, MemoryIsBoundedAndForgottenEntriesDoNotReturn) {
  const auto numbered = [](int day) {
    return post(std::to_string(day), std::to_string(day), day, "");
  };
  for (int day = 1; day <= 800; ++day) ASSERT_EQ(poll({numbered(day)}), "A");
  EXPECT_EQ(last.seen.entries.size(), 501);
  EXPECT_EQ(poll({numbered(1), numbered(299), numbered(801), post("late", "late", 700, "")}),
            "..AA");
}

TEST_F(Identity, ForgettingHidesNothingWhenAllDatesAreTheSame) {
  for (int number = 0; number < 600; ++number) {
    ASSERT_EQ(poll({post(std::to_string(number), std::to_string(number), 1, "")}), "A");
  }
}

// Lists a random choice of its posts in random order, now and then with an edit or a new date.
class FicklePublisher {
 public:
  explicit FicklePublisher(unsigned seed) : random_{seed}, guid_habit_{seed % 4} {}

  std::vector<Item> next_document() {
    posts_.push_back({fmt::format("post{}", posts_.size()), ++day_});
    std::vector<Item> items;
    for (auto& each : posts_) {
      if (random_() % 3 == 0) continue;
      const auto whim = random_() % 10;
      if (whim == 0) ++each.edits;
      if (whim == 1) each.day = ++day_;
      const std::array<std::string, 4> guids{each.name, "", "shared", std::to_string(random_())};
      const auto body = fmt::format("{}, version {}", each.name, each.edits);
      items.push_back(post(guids.at(guid_habit_), each.name, each.day, body));
    }
    std::ranges::shuffle(items, random_);
    return items;
  }

 private:
  struct Post {
    std::string name;
    int day = 0;
    int edits = 0;
  };

  std::mt19937 random_;
  unsigned guid_habit_;
  std::vector<Post> posts_;
  int day_ = 0;
};

TEST_F(Identity, EachPostIsAddedOnceWhateverThePublisherDoes) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    last = {};
    FicklePublisher publisher{seed};
    std::map<std::string, std::string> keys;
    std::map<std::string, std::string> bodies;
    for (int round = 0; round < 20; ++round) {
      const auto items = publisher.next_document();
      std::string expected;
      for (const auto& item : items) {
        const auto before = std::exchange(bodies[item.url], item.content.text);
        const char change = before == item.content.text ? '.' : 'U';
        expected += before.empty() ? 'A' : change;
      }
      ASSERT_EQ(poll(items), expected) << "seed " << seed;
      for (std::size_t index = 0; index < items.size(); ++index) {
        ASSERT_EQ(keys.emplace(items[index].url, key(index)).first->second, key(index));
      }
    }
  }
}

}  // namespace
}  // namespace serene
