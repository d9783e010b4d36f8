#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "tests/simulation/world.hpp"

namespace serene::simulation {

struct Answer {
  int status = 0;  // 0 resets the connection
  audit::Headers headers;
  std::string body;
  std::optional<audit::Feed> feed;
  bool is_image = false;
  bool is_robots = false;
  std::string news_of;  // a feed, if nobody had been given this version of it
  bool stalls = false;
};

constexpr auto hub_url = "https://hub.test/";
// Its subdomains have one address and one mood.
constexpr auto platform = ".platform.test";
// What the private feeds ask for.
constexpr auto bearer_token = "open-sesame-4711";

// What a reader that had just polled a feed would know of it.
struct Known {
  std::string etag;
  std::vector<std::string> ids;
};

// A small web whose sites post, edit, move, change robots.txt, throttle, stall and fail.
class Publishers {
 public:
  explicit Publishers(World& world);

  std::vector<std::string> feed_urls() const;
  // Every host name and host group.
  std::vector<std::string> hosts() const;
  // Such a site never fails, and its feeds never move.
  static bool is_calm(const std::string& host) { return host.starts_with("calm"); }
  Known known_of(const std::string& url) const;
  // Edits the newest entry, so that the version that was just served can never be fetched again.
  void correct_soon(const std::string& url);
  Answer answer(const audit::Request& request);

  // These are given the URL by which a feed is subscribed.
  std::function<void(const std::string& feed)> on_change = [](const auto& /*nobody yet*/) {};
  std::function<void(const std::string& feed)> on_news_served;
  std::function<Answer(const audit::Request&)> at_hub;

 private:
  struct Site {
    std::string origin;
    Answer robots;
    std::optional<Answer> trouble;  // given instead of the proper answer
    std::size_t trouble_percent = 0;
    const Site* mood_of = nullptr;  // another, whose trouble it shares
  };

  struct Feed {
    std::vector<std::string> places;  // the first is its name, and all lead to `place`
    std::string place;
    int redirect = 301;
    bool has_etag = true;
    bool has_date = true;
    audit::Feed content;
    std::size_t posts = 0;
    std::size_t version = 0;
    std::size_t version_served = 0;
    std::size_t entries_listed = 0;
    Time modified;
  };

  // Answers in turn, and then the last for ever.
  using Script = std::deque<Answer>;

  void add_feed(const std::string& origin);
  std::string add_icon(const std::string& url);
  std::string add_page(const std::string& url);
  void post(Feed& feed);
  void edit(Feed& feed, std::size_t index);
  void move(Feed& feed);
  void change_robots(Site& site);
  void change_mood(Site& site);
  Answer some_error();
  void touch(Feed& feed);
  Answer serve(Feed& feed, const audit::Request& request);

  World& world_;
  Dice& dice_ = world_.dice;
  std::deque<Site> sites_;
  std::deque<Feed> feeds_;
  std::map<std::string, Feed*> feed_at_;
  std::map<std::string, Script> files_;
  std::string last_page_;
};

}  // namespace serene::simulation
