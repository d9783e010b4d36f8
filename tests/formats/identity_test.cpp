#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "formats/identity/revisions.hpp"
#include "tests/formats/follower.hpp"

namespace serene {
namespace {

// The title and the link both come from `name`. Day 0 is no date.
Item post(const std::string& id, const std::string& name, int day, const std::string& body) {
  Item item{.id = id,
            .url = "https://site.test/" + name,
            .title = {name},
            .content = {body, RawText::Kind::html}};
  if (day != 0) item.published = today - 5000 * one_day + day * one_day;
  return item;
}

// Its GUID is its link, and its date has a time of day.
Item timed(const std::string& url, const std::string& title, int day, const std::string& body) {
  auto item = post(url, title, day, body);
  item.url = url;
  item.has_time_of_day = true;
  return item;
}

Item numbered_post(int number, const std::string& site = "https://a.test/") {
  const auto name = std::string(1, static_cast<char>('a' + number));
  return timed(site + name, "On " + name, 10 * number, "<p>All about " + name + "</p>");
}

class Identity : public testing::Test, protected Follower {};

TEST_F(Identity, OnlyAChangeOfContentIsAnUpdate) {
  EXPECT_EQ(poll({post("1", "a", 1, "x"), post("2", "b", 2, "y")}), "AA");
  const auto first = key(0);
  EXPECT_EQ(poll({post("2", "b", 2, "y"), post("1", "a", 9, "x")}), "..");
  EXPECT_EQ(poll({post("1", "renamed", 9, "edited"), post("2", "b", 2, "y")}), "U.");
  EXPECT_EQ(key(0), first);
}

TEST_F(Identity, AnItemThatIsOnlyAPictureIsKnownByIt) {
  const Item dawn{.image_url = "https://a.test/dawn.jpg"};
  const Item noon{.published = today, .image_url = "https://a.test/noon.jpg"};
  EXPECT_EQ(poll({dawn}), "A");
  EXPECT_EQ(poll({noon, dawn}), "A.");
  EXPECT_EQ(poll({noon, dawn}), "..");
  const auto shot = [](const std::string& id) {
    return Item{.image_url = "https://a.test/?" + id};
  };
  EXPECT_EQ(poll({shot("1")}), "A");
  EXPECT_EQ(poll({shot("2"), shot("1")}), "A.");
  Follower afresh;
  afresh.poll({shot("2")});
  EXPECT_EQ(afresh.key(0), key(0));
}

TEST_F(Identity, APicturesQueryCountsUnlessItsTimeOfDayTellsIt) {
  const auto shot = [](const std::string& query, bool timed) {
    Item item{.published = today + (timed ? 1h : 0h), .image_url = "https://a.test/img?" + query};
    item.has_time_of_day = timed;
    return item;
  };
  EXPECT_EQ(poll({shot("id=1", false)}), "A");
  EXPECT_EQ(poll({shot("id=2", false)}), "A");
  EXPECT_EQ(poll({shot("signature=1", true)}), "A");
  EXPECT_EQ(poll({shot("signature=2", true)}), ".");
  Follower afresh;
  afresh.poll({shot("signature=3", true)});
  EXPECT_EQ(afresh.key(0), key(0));
}

TEST_F(Identity, APictureThatAnOlderReleaseStoredIsKnownByItsDate) {
  const Item noon{.published = today, .image_url = "https://a.test/noon.jpg"};
  poll({noon});
  const auto first = key(0);
  last.seen.entries.at(0).fingerprint.words = last.seen.entries.at(0).fingerprint.stem = 0;
  EXPECT_EQ(poll({{.published = today + 1h, .image_url = "https://a.test/one.jpg"}, noon}), "A.");
  EXPECT_EQ(key(1), first);
}

TEST_F(Identity, AnUndatedPictureThatAnOlderReleaseStoredIsKnownByItsRevision) {
  const Item dawn{.image_url = "https://a.test/dawn.jpg"};
  for (const std::uint32_t version : {1, 2}) {
    last = {};
    poll({dawn});
    const auto first = key(0);
    auto& entry = last.seen.entries.at(0);
    entry = {first, old_revision_of(dawn, version), true, {}, version};
    EXPECT_EQ(poll({{.image_url = "https://a.test/noon.jpg"}, dawn}), "A.");
    EXPECT_EQ(key(1), first);
  }
}

TEST_F(Identity, AnEntryOfAnotherReleaseIsAnnouncedOnlyIfItWasEdited) {
  poll({post("1", "a", 1, "x")});
  auto& entry = last.seen.entries.at(0);
  entry.revision_version = revision_version + 1;
  entry.look.assign(aspect_count, 7);
  const auto stored = last;
  EXPECT_EQ(poll({post("1", "a", 1, "x")}), ".");
  EXPECT_FALSE(last.by_item.at(0).unchanged);
  last = stored;
  EXPECT_EQ(poll({post("1", "a", 1, "edited")}), "U");
}

TEST_F(Identity, AnItemThatLeavesAndReturnsIsNoNewsButIsStoredAgain) {
  poll({post("1", "a", 1, "x")});
  const auto first = key(0);
  EXPECT_EQ(poll({}), "");
  EXPECT_THAT(last.delisted, testing::ElementsAre(first));
  EXPECT_EQ(poll({post("1", "a", 1, "x")}), ".");
  EXPECT_FALSE(last.by_item.at(0).unchanged);
  poll({post("1", "a", 1, "x")});
  EXPECT_TRUE(last.by_item.at(0).unchanged);
}

TEST_F(Identity, SurvivesFlippedAndRegeneratedGuids) {
  poll({post("http://site.test/1", "a", 1, "x")});
  EXPECT_EQ(poll({post("https://site.test/1", "a", 1, "x")}), ".");
  EXPECT_EQ(poll({post("new", "a", 1, "x")}), ".");
  EXPECT_EQ(poll({post("newest", "a", 1, "edited")}), "U");
}

TEST_F(Identity, ANewGuidWithANewDateIsNewUnlessTheFeedRegeneratesThem) {
  const auto document = [](const std::string& others, const std::string& guid, int day) {
    return std::vector{post(guid, "a", day, "x"), post(others + "b", "b", 1, "y"),
                       post(others + "c", "c", 2, "z"), post(others + "d", "d", 3, "w")};
  };
  poll(document("1", "first", 4));
  EXPECT_EQ(poll(document("2", "second", 5)), "....");
  EXPECT_EQ(poll(document("2", "third", 6)), "A...");
}

TEST_F(Identity, OneItemUnderTwoGuidsIsOneEntry) {
  const auto twin = [](const std::string& guid) { return post(guid, "a", 1, "x"); };
  EXPECT_EQ(poll({twin("c1#0"), twin("c1#3")}), "A");
  const auto first = key(0);
  EXPECT_EQ(poll({twin("c1#5"), twin("c1#0")}), ".");
  EXPECT_EQ(poll({twin("c1#3")}), ".");
  EXPECT_EQ(key(0), first);
  EXPECT_EQ(poll({post("1", "alarm", 0, "x"), post("2", "alarm", 0, "x")}), "AA") << "undated";
}

TEST_F(Identity, ATwinDoesNotPassForAnEntryByAGuidThatOthersHave) {
  for (const std::string shared : {"", "2"}) {
    Follower follower;
    const std::vector items{post("1", "a", 1, "x"), post(shared, "a", 1, "x"),
                            post(shared, "b", 2, "y")};
    EXPECT_EQ(follower.poll(items), "AA");
    EXPECT_EQ(follower.poll(items), "..");
  }
}

TEST_F(Identity, ARecurringNoticeIsNewEachTime) {
  for (const bool has_guid : {false, true}) {
    last = {};
    for (const int day : {3, 10, 17, 18}) {
      const auto notice = post(has_guid ? std::to_string(day) : "", "bins", day, "Put them out");
      EXPECT_EQ(poll({notice}), "A") << day;
      EXPECT_EQ(poll({notice}), ".") << day;
    }
  }
}

TEST_F(Identity, ANoticeAtADatedAddressIsNewEachTimeEvenBesideAnOldPost) {
  std::string news;
  for (int day = 30; day < 58; day += 7) {
    news += poll({timed(fmt::format("https://a.test/{}/bins", day), "Bins", day, "Put them out"),
                  numbered_post(1)})[0];
  }
  EXPECT_EQ(news, "AAAA");
}

TEST_F(Identity, SoAreTwoNoticesAndOneThatIsPolledAsOftenAsItRecurs) {
  between_polls = 7 * one_day;
  for (const int day : {3, 10, 17})
    EXPECT_EQ(poll({post("", "bins", day, "Out"), post("", "glass", day + 1, "Out too")}), "AA");
}

TEST_F(Identity, SoIsTheNextOfASeriesOrOfADaysBulletins) {
  for (const int day : {31, 32, 33}) {
    const auto url = fmt::format("https://a.test/puzzle/{}", day);
    EXPECT_EQ(poll({timed(url, "Puzzle", day, "Play"), numbered_post(1)})[0], 'A');
  }
  for (const std::string title : {"Line 4 closed", "Line 9 delayed"}) {
    auto bulletin = post(title, "", 40, "See the site");
    bulletin.title = {title};
    EXPECT_EQ(poll({bulletin}), "A");
  }
}

TEST_F(Identity, ANoticeThatHasRecurredMayStillBeRedatedByAnHour) {
  auto notice = post("", "bins", 3, "Out");
  std::string news;
  for (const Duration later : {0h, 48h, 1h, 1h}) {
    *notice.published += later;
    news += poll({notice});
  }
  EXPECT_EQ(news, "AA..");
}

TEST_F(Identity, AnItemThatIsDatedAtEachRequestIsNoNews) {
  between_polls = 3 * one_day;
  for (const bool has_guid : {false, true}) {
    last = {};
    std::string news;
    for (int request = 0; request < 4; ++request) {
      auto item = post(has_guid ? std::to_string(request) : "", "status", 0, "All is well");
      item.published = time.now + between_polls;
      news += poll({item});
    }
    EXPECT_EQ(news, "A...");
  }
}

TEST_F(Identity, APostThatIsRedatedWithinALongFeedIsNoNews) {
  std::vector<Item> items;
  for (int number = 6; number > 0; --number) items.push_back(numbered_post(number));
  for (auto& item : items) item.id.clear();
  poll(items);
  items.back().published = today;
  EXPECT_EQ(poll(items), "......");
}

TEST_F(Identity, ASiteMayMoveWhileEntriesAreUnlisted) {
  const auto document = [](int first, const std::string& site) {
    std::vector<Item> items;
    for (int number = 6; number >= first; --number) {
      auto& item = items.emplace_back(numbered_post(number, site));
      item.has_time_of_day = false;
      if (number == 2) item.published.reset();
      if (site != "https://a.test/") item.content.text = "<div>" + item.content.text + "</div>";
    }
    return items;
  };
  for (const auto* site : {"https://b.test/", "https://b.test/blog/"}) {
    last = {};
    poll(document(1, "https://a.test/"));
    EXPECT_EQ(poll(document(4, site)), "UUU");
    EXPECT_EQ(poll(document(1, site)), "...UUU") << site;
  }
}

TEST_F(Identity, ACorrectedAddressIsAnUpdate) {
  const std::string site = "https://a.test/";
  const auto linking = [](const std::string& url) { return "<a href='" + url + "#1'>Ash</a>"; };
  const std::vector<std::pair<Item, Item>> corrections{
      {timed(site + "ahs/", "Ash", 25, linking("/ahs/")),
       timed(site + "ash/", "Ash", 25, linking("/ash/"))},
      {timed(site + "ahs/", "Ash", 25, ""), timed(site + "ash/", "Ash", 25, "")},
      {timed(site + "2012/03/03/ash", "Ash", 25, "x"),
       timed(site + "2012/03/04/ash", "Ash", 26, "x")},
      {timed(site + "ahs/", "Ahs", 25, "x"), timed(site + "ash/", "Ash", 25, "x")}};
  for (auto [before, after] : corrections) {
    for (const bool has_time : {true, false}) {
      last = {};
      before.has_time_of_day = after.has_time_of_day = has_time;
      poll({before, numbered_post(2), numbered_post(1)});
      EXPECT_EQ(poll({after, numbered_post(2), numbered_post(1)}), "U..") << after.url;
    }
  }
}

TEST_F(Identity, APostThatTakesOverTheTitleOfOneThatScrollsOffIsNew) {
  poll({numbered_post(2), timed("https://a.test/old", "Links", 1, "See above")});
  EXPECT_EQ(poll({timed("https://a.test/new", "Links", 30, "See above"), numbered_post(2)}), "A.");
}

TEST_F(Identity, OneItemOfSeveralMayHaveAFreshTokenEverywhere) {
  std::string news;
  for (int token = 0; token < 8; ++token) {
    const auto url = fmt::format("https://news.test/articles/{}", token);
    news += poll({numbered_post(2), timed(url, "Storm", 15, "<a href='" + url + "'>Storm</a>"),
                  numbered_post(1)})[1];
  }
  EXPECT_EQ(news, "AUU.....");
}

TEST_F(Identity, AnItemWithNothingInItIsNoEntry) {
  EXPECT_EQ(poll(feed_in(rss("<item/><item><title> </title><item><title>a</title></item>")).items),
            "A");
}

TEST_F(Identity, AnArchiveIsBackfillAndOneBackdatedPostIsNot) {
  std::vector items{numbered_post(20), numbered_post(19), numbered_post(18)};
  poll(items);
  items.push_back(numbered_post(15));
  EXPECT_EQ(poll(items), "...A");
  for (const int number : {3, 2, 1, 21}) items.push_back(numbered_post(number));
  EXPECT_EQ(poll(items), "....BBBA");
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

TEST_F(Identity, WhatTheFirstReleaseMisreadIsNotAnnouncedAgain) {
  for (const std::string guid : {"<guid>1</guid>", ""}) {
    const auto feed = feed_in(rss("<item>" + guid +
                                  "<title>a</title><link>magnet:?xt=1</link><enclosure "
                                  "url='magnet:?xt=1'/><image>/a.png</image></item>"));
    auto misread = feed;
    misread.items[0] = {.id = feed.items[0].id, .title = {"a"}};
    last = match_entries({}, misread, {today});
    ASSERT_EQ(last.seen.entries.at(0).revision_version, 1);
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
  EXPECT_EQ(poll({post("old", "old", 2, ""), post("late", "late", 2980, "")}), "BA");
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

// Lists a random choice of its posts in random order, now and then with an edit or, if its GUIDs
// work, a new date.
class FicklePublisher {
 public:
  explicit FicklePublisher(unsigned seed) : random_{seed}, guid_habit_{seed % 4} {}

  std::vector<Item> next_document() {
    posts_.push_back({fmt::format("post{}", posts_.size()), ++day_});
    std::vector<Item> items;
    for (auto& each : posts_) {
      if (random_() % 3 == 0) continue;
      const auto whim = random_() % 10;
      if (whim == 0) each.edits += "x";
      if (whim == 1 && guid_habit_ == 0) each.day = ++day_;
      const std::array<std::string, 4> guids{each.name, "", "shared", std::to_string(random_())};
      const auto body = fmt::format("{}, version {}", each.name, each.edits);
      auto& item = items.emplace_back(post(guids.at(guid_habit_), each.name, each.day, body));
      item.updated = std::exchange(item.published, std::nullopt);
    }
    std::ranges::shuffle(items, random_);
    return items;
  }

 private:
  struct Post {
    std::string name;
    int day = 0;
    std::string edits;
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
      auto news = poll(items);
      std::ranges::replace(news, 'B', 'A');
      ASSERT_EQ(news, expected) << "seed " << seed;
      for (std::size_t index = 0; index < items.size(); ++index) {
        ASSERT_EQ(keys.emplace(items[index].url, key(index)).first->second, key(index));
      }
    }
  }
}

}  // namespace
}  // namespace serene
