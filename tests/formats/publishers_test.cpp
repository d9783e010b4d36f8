#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "formats/identity/identity.hpp"

// Publishers that post, edit, reorder, move and churn, with the truth known. Both errors of
// identity are counted: a post announced twice, and one never announced.
namespace serene {
namespace {

enum class Habit : std::uint8_t {
  tidy,
  moves,        // to another domain, then to a trailing slash; the GUID is the link
  query_token,  // in GUID and link
  path_token,
  bare_token,  // no GUID and no text
  forum,       // no GUID; dated now; counts replies
  signs_pictures,
  daily_post,    // one link and one title
  horoscopes,    // no GUID; several links and titles, all replaced each day
  stock_titles,  // a few titles, no text, and only the query tells the links apart
};
constexpr unsigned habits = 10;

class Publisher {
 public:
  explicit Publisher(unsigned seed) : random_{seed}, habit_{static_cast<Habit>(seed % habits)} {}

  struct Post {
    std::size_t number = 0;
    Time date;
    int edits = 0;
  };

  // The posts that it lists now.
  std::vector<Post> advance(Time now) {
    ++requests_;
    const bool new_day = requests_ % 4 == 1;
    std::size_t count = requests_ == 1 ? 5 : random_() % 3;
    if (habit_ == Habit::daily_post) count = new_day ? 1 : 0;
    if (habit_ == Habit::horoscopes) count = new_day ? listed : 0;
    for (; count > 0; --count) {
      const auto age = habit_ == Habit::horoscopes ? 1h : std::chrono::seconds{random_() % 20'000};
      posts_.push_back({posts_.size(), now - age});
    }
    const auto shown = std::min(habit_ == Habit::daily_post ? 1 : listed, posts_.size());
    if (random_() % 4 == 0) ++posts_[posts_.size() - 1 - random_() % shown].edits;
    std::vector<Post> document{posts_.end() - static_cast<std::ptrdiff_t>(shown), posts_.end()};
    std::ranges::shuffle(document, random_);
    return document;
  }

  Item item_for(const Post& post, Time now) {
    const auto number = post.number;
    Item item{.url = fmt::format("https://site.test/{}", number),
              .title = {fmt::format("Post {}", number)},
              .published = post.date,
              .content = {fmt::format("Text {}, version {}", number, post.edits)}};
    switch (habit_) {
      case Habit::tidy:
        break;
      case Habit::moves:
        item.url = fmt::format("https://{}.test/{}{}", requests_ < 10 ? "old" : "new", number,
                               requests_ < 20 ? "" : "/");
        break;
      case Habit::query_token:
        item.url += fmt::format("?t={}", random_());
        break;
      case Habit::path_token:
        item.url += fmt::format("/{}", random_());
        break;
      case Habit::bare_token:
        item.url += fmt::format("?t={}", random_());
        item.content = {};
        return item;
      case Habit::forum:
        item.published = now;
        item.content.text += fmt::format(", {} replies", requests_);
        return item;
      case Habit::signs_pictures:
        item.content.text += fmt::format("<img src='/a.png?s={}'>", random_());
        break;
      case Habit::daily_post:
        return {.id = item.url,
                .url = "https://site.test/",
                .title = {"Today"},
                .published = post.date,
                .content = item.content};
      case Habit::horoscopes:
        item.url = fmt::format("https://site.test/{}", number % listed);
        item.title = {fmt::format("Sign {}", number % listed)};
        return item;
      case Habit::stock_titles:
        item.url = fmt::format("https://site.test/?p={}", number);
        item.title = {fmt::format("Notice {}", number % 3)};
        item.content = {};
        break;
    }
    item.id = item.url;
    return item;
  }

 private:
  static constexpr std::size_t listed = 8;

  std::mt19937 random_;
  Habit habit_;
  std::vector<Post> posts_;
  int requests_ = 0;
};

struct Tally {
  std::size_t posts = 0;
  std::size_t duplicates = 0;
  std::size_t missed = 0;
  std::size_t needless_updates = 0;  // the text, title and page are as they were
};

void follow(unsigned seed, Tally& tally) {
  Publisher publisher{seed};
  Seen seen;
  std::map<std::size_t, int> edits_seen;
  Time now = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};
  for (int poll = 0; poll < 30; ++poll, now += 6h) {
    const auto posts = publisher.advance(now);
    ParsedFeed feed;
    for (const auto& post : posts) feed.items.push_back(publisher.item_for(post, now));
    auto matches = match_entries(seen, feed, now);
    ASSERT_EQ(matches.by_item.size(), posts.size());
    for (const auto& match : matches.by_item) {
      const auto& post = posts[match.item];
      const auto [known, is_new] = edits_seen.emplace(post.number, post.edits);
      const bool edited = std::exchange(known->second, post.edits) != post.edits;
      tally.posts += is_new ? 1 : 0;
      tally.duplicates += !is_new && match.novelty == Novelty::added ? 1 : 0;
      tally.missed += is_new && match.novelty != Novelty::added ? 1 : 0;
      tally.needless_updates += !edited && match.novelty == Novelty::updated ? 1 : 0;
    }
    seen = std::move(matches.seen);
  }
}

TEST(Publishers, NoPostIsMissedOrComesTwice) {
  for (unsigned number = 0; number < habits; ++number) {
    Tally tally;
    for (auto seed = number; seed < 50 * habits; seed += habits) follow(seed, tally);
    fmt::print("habit {}: {} posts, {} duplicates, {} missed, {} updates without an edit\n", number,
               tally.posts, tally.duplicates, tally.missed, tally.needless_updates);
    const auto habit = static_cast<Habit>(number);
    EXPECT_EQ(tally.missed, 0) << number;
    EXPECT_EQ(tally.duplicates, 0) << number;
    // A new address is worth an update, and so is a new count of replies.
    if (habit == Habit::forum) continue;
    const bool changes_address = habit == Habit::moves || habit == Habit::path_token;
    EXPECT_LE(tally.needless_updates, changes_address ? tally.posts : 0) << number;
  }
}

}  // namespace
}  // namespace serene
