#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "tests/formats/follower.hpp"

// Publishers that post, edit, reorder, move and churn, with the truth known. Both errors of
// identity are counted: a post announced twice, and one never announced.
namespace serene {
namespace {

enum class Habit : std::uint8_t {
  // These may be mixed. The GUID is the link, unless the habit says otherwise.
  tidy,
  moves,        // to another domain, then to a trailing slash
  query_token,  // in GUID and link
  path_token,
  some_tokens,  // in GUID, link and text, for one post in three
  no_guids,
  fresh_guids,  // at each request
  twin_guids,   // lists each item under two
  signs_pictures,
  signs_files,
  restyles,    // changes its markup now and then
  two_caches,  // one of which has another footer
  mends_slugs,
  redates_all,  // with the time of the request
  // These decide what is posted, and stand alone.
  bare_token,    // no GUID and no text
  forum,         // no GUID; dated now; counts replies
  daily_post,    // one link and one title
  notice,        // the same each day, with no GUID
  horoscopes,    // no GUID; several links and titles, all replaced each day
  stock_titles,  // a few titles, no text, and only the query tells the links apart
};
constexpr unsigned mixable_habits = 14;
constexpr unsigned habits = 20;

using Habits = std::set<Habit>;

class Publisher {
 public:
  Publisher(unsigned seed, Habits chosen) : random_{seed}, habits_{std::move(chosen)} {}

  struct Post {
    std::size_t number = 0;
    Time date;
    std::size_t edits = 0;
    bool mended = false;
  };

  // The posts that it lists now.
  std::vector<Post> advance(Time now) {
    ++requests_;
    const bool new_day = requests_ % 4 == 1;
    const bool lists_one = has(Habit::daily_post) || has(Habit::notice);
    std::size_t count = requests_ == 1 ? 5 : random_() % 3;
    if (lists_one) count = new_day ? 1 : 0;
    if (has(Habit::horoscopes)) count = new_day ? listed : 0;
    for (; count > 0; --count) {
      const bool punctual = has(Habit::horoscopes) || has(Habit::notice);
      posts_.push_back({posts_.size(), now - (punctual ? 1h : 1s * (random_() % 20'000))});
    }
    const auto shown = std::min(lists_one ? 1 : listed, posts_.size());
    auto& chosen = posts_[posts_.size() - 1 - random_() % shown];
    const auto whim = random_() % 4;
    if (whim == 0 && !has(Habit::notice)) ++chosen.edits;
    if (whim == 1 && has(Habit::mends_slugs)) chosen.mended = true;
    std::vector<Post> document{posts_.end() - static_cast<std::ptrdiff_t>(shown), posts_.end()};
    std::ranges::shuffle(document, random_);
    stale_cache_ = has(Habit::two_caches) && random_() % 2 == 0;
    return document;
  }

  std::vector<Item> items_for(const Post& post, Time now) {
    Item item{.url = link_for(post),
              .title = {fmt::format("Post {}", post.number)},
              .published = has(Habit::redates_all) || has(Habit::forum) ? now : post.date,
              .has_time_of_day = true};
    item.content = {text_for(post, item.url), RawText::Kind::html};
    if (has(Habit::signs_files))
      item.enclosures = {{fmt::format("https://cdn.test/{}.mp3?s={}", post.number, random_())}};
    item.id = has(Habit::fresh_guids) ? std::to_string(random_()) : item.url;
    if (has(Habit::no_guids) || has(Habit::forum)) item.id.clear();
    apply_lone_habit(item, post.number);
    std::vector items{item};
    if (has(Habit::twin_guids)) items.emplace_back(item).id += "#2";
    return items;
  }

 private:
  static constexpr std::size_t listed = 8;

  bool has(Habit habit) const { return habits_.contains(habit); }

  std::string link_for(const Post& post) {
    const bool moved = has(Habit::moves) && requests_ >= 10;
    auto url = fmt::format("https://{}.test/{}{}", moved ? "new" : "old",
                           post.mended ? "post" : "psot", post.number);
    if (has(Habit::path_token) || (has(Habit::some_tokens) && post.number % 3 == 0))
      url += fmt::format("/{}", random_());
    if (moved && requests_ >= 20) url += '/';
    if (has(Habit::query_token) || has(Habit::bare_token)) url += fmt::format("?t={}", random_());
    return url;
  }

  std::string text_for(const Post& post, const std::string& url) {
    auto text = fmt::format("Text {}, version {}", post.number, std::string(post.edits + 1, 'i'));
    if (has(Habit::forum)) text += fmt::format(", {} replies", requests_);
    if (has(Habit::some_tokens)) text += "<a href='" + url + "'>More</a>";
    if (has(Habit::signs_pictures)) text += fmt::format("<img src='/a.png?s={}'>", random_());
    if (stale_cache_) text += "<p>Follow us</p>";
    const bool restyled = has(Habit::restyles) && requests_ / 7 % 2 == 1;
    return restyled ? "<div class=x>\n<span>" + text + "</span></div>" : "<p>" + text + "</p>";
  }

  void apply_lone_habit(Item& item, std::size_t number) const {
    if (has(Habit::bare_token) || has(Habit::stock_titles)) item.content = {};
    if (has(Habit::bare_token) || has(Habit::notice) || has(Habit::horoscopes)) item.id.clear();
    if (has(Habit::notice)) item.content.text = "Put the bins out";
    if (has(Habit::daily_post) || has(Habit::notice)) {
      item.url = "https://site.test/";
      item.title = {"Today"};
    } else if (has(Habit::horoscopes)) {
      item.url = fmt::format("https://site.test/{}", number % listed);
      item.title = {fmt::format("Sign {}", number % listed)};
    } else if (has(Habit::stock_titles)) {
      item.id = item.url = fmt::format("https://site.test/?p={}", number);
      item.title = {fmt::format("Notice {}", number % 3)};
    }
  }

  std::mt19937 random_;
  Habits habits_;
  std::vector<Post> posts_;
  int requests_ = 0;
  bool stale_cache_ = false;
};

struct Tally {
  std::size_t posts = 0;
  std::size_t duplicates = 0;
  std::size_t missed = 0;
  std::size_t other_updates = 0;  // the post was not edited
};

void follow(unsigned seed, const Habits& chosen, Tally& tally) {
  Publisher publisher{seed, chosen};
  Follower follower;
  std::map<std::size_t, std::size_t> edits_seen;
  for (int poll = 0; poll < 30; ++poll) {
    const auto now = follower.time.now + follower.between_polls;
    const auto posts = publisher.advance(now);
    std::vector<Item> items;
    for (const auto& post : posts)
      std::ranges::move(publisher.items_for(post, now), std::back_inserter(items));
    const auto news = follower.poll(std::move(items));
    ASSERT_EQ(news.size(), posts.size());
    for (std::size_t index = 0; index < posts.size(); ++index) {
      const auto& post = posts[index];
      const auto [known, is_new] = edits_seen.emplace(post.number, post.edits);
      const bool edited = std::exchange(known->second, post.edits) != post.edits;
      tally.posts += is_new ? 1 : 0;
      tally.duplicates += !is_new && news[index] == 'A' ? 1 : 0;
      tally.missed += is_new && news[index] != 'A' ? 1 : 0;
      tally.other_updates += !edited && news[index] == 'U' ? 1 : 0;
    }
  }
}

void print(std::string_view what, const Tally& tally) {
  fmt::print("{}: {} posts, {} duplicates, {} missed, {} updates without an edit\n", what,
             tally.posts, tally.duplicates, tally.missed, tally.other_updates);
}

// For each post, and in all the polls that list it.
std::size_t most_updates_for(Habit habit) {
  using enum Habit;
  if (habit == forum) return 5;
  if (habit == two_caches || habit == signs_files) return 3;
  if (habit == moves || habit == path_token || habit == some_tokens) return 2;
  return habit == mends_slugs ? 1 : 0;
}

TEST(Publishers, NoPostIsMissedOrComesTwice) {
  for (unsigned number = 0; number < habits; ++number) {
    const auto habit = static_cast<Habit>(number);
    Tally tally;
    for (unsigned seed = 0; seed < 50; ++seed) follow(seed, {habit}, tally);
    print(fmt::format("habit {}", number), tally);
    EXPECT_EQ(tally.missed, 0) << number;
    EXPECT_EQ(tally.duplicates, 0) << number;
    EXPECT_LE(tally.other_updates, most_updates_for(habit) * tally.posts) << number;
  }
}

// Two habits can change the address, the date and the text at once, which looks like a new post.
TEST(Publishers, NoPostIsMissedWithTwoHabits) {
  Tally all;
  for (unsigned first = 1; first < mixable_habits; ++first) {
    for (auto second = first + 1; second < mixable_habits; ++second) {
      const auto before = all;
      for (unsigned seed = 0; seed < 5; ++seed)
        follow(seed, {static_cast<Habit>(first), static_cast<Habit>(second)}, all);
      EXPECT_EQ(all.missed, before.missed) << first << " and " << second;
      if (all.duplicates > before.duplicates)
        fmt::print("habits {} and {}: {} duplicates\n", first, second,
                   all.duplicates - before.duplicates);
    }
  }
  print("all pairs", all);
  EXPECT_LT(all.duplicates, all.posts / 20);
}

}  // namespace
}  // namespace serene
