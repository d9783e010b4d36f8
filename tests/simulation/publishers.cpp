#include "tests/simulation/publishers.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <set>

#include "tests/audit/web.hpp"

namespace serene::simulation {
namespace {

// Two origins share a host, and two hosts share a group. The last two have no feeds at first.
constexpr std::array origins{
    "https://alder.test",     "https://birch.test",    "http://birch.test:8080",
    "https://cedar.test",     "https://damson.test",   "https://ann.blogs.test",
    "https://bob.blogs.test", "https://articles.test", "https://static.test"};
constexpr std::size_t feed_count = 14;
// Polls of these go on whatever the other sites do.
constexpr std::size_t calm_sites = 6;
constexpr std::size_t platform_names = 6;

constexpr std::array robots_files{
    "",
    "User-agent: *\nDisallow: /private/\n",
    "User-agent: *\nDisallow: /\n",
    "User-agent: *\nCrawl-delay: 2.5\n",
    "User-agent: *\nCrawl-delay: 15\nDisallow: /*.png$\n",
    "User-agent: *\nDisallow: /\n\nUser-agent: SereneReader\nCrawl-delay: 5\nDisallow: /private/\n",
    "User-agent: other\nUser-agent: serenereader\nCrawl-delay: 150\n",
    "User-agent: SereneReader\nDisallow: /feeds/\nAllow: /feeds/1\n",
};

std::string etag_of(std::size_t version) {
  return fmt::format("W/\"{}\"", version);
}

std::string http_date(Time time) {
  return fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT",
                     fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

Answer html(std::string body) {
  return {.status = 200, .headers = {{"content-type", "text/html"}}, .body = std::move(body)};
}

Answer redirect(int status, const std::string& target) {
  return {.status = status, .headers = {{"location", target}}};
}

std::string rss(const audit::Feed& feed) {
  auto text = fmt::format("<rss version='2.0'><channel><title>T</title><link>{}</link>", feed.site);
  if (!feed.hub.empty()) {
    text += fmt::format(
        "<link xmlns='http://www.w3.org/2005/Atom' rel='hub' href='{}'/>"
        "<link xmlns='http://www.w3.org/2005/Atom' rel='self' href='{}'/>",
        feed.hub, feed.self);
  }
  if (!feed.icon.empty()) text += fmt::format("<image><url>{}</url></image>", feed.icon);
  for (const auto& [id, title, link, has_image] : feed.entries) {
    text += fmt::format(
        "<item><guid isPermaLink='false'>{}</guid><title>{}</title><link>{}</link>{}</item>", id,
        title, link,
        has_image ? "<enclosure url='https://static.test/photo.jpg' type='image/jpeg'/>" : "");
  }
  return text + "</channel></rss>";
}

}  // namespace

Publishers::Publishers(World& world) : world_{world} {
  world.log.setup.host_groups = {{"blogs.test", 2}};
  const auto moods = world.scenario.between_moods;
  for (const std::string origin : origins) {
    auto& site = sites_.emplace_back(Site{origin});
    change_robots(site);
    world.now_and_then(2 * moods, [this, &site] { change_robots(site); });
    world.now_and_then(moods, [this, &site] { change_mood(site); });
    for (const char* path :
         {"/favicon.ico", "/apple-touch-icon.png", "/apple-touch-icon-precomposed.png"}) {
      add_icon(origin + path);
    }
  }
  while (feeds_.size() < feed_count) add_feed(origins.at(dice_.below(origins.size() - 2)));
  for (std::size_t number = 0; number < calm_sites; ++number) {
    add_feed(sites_.emplace_back(Site{fmt::format("https://calm{}.test", number), {404}}).origin);
  }
  auto& operators = sites_.emplace_back(Site{fmt::format("https://www{}", platform), {404}});
  world.now_and_then(2 * moods, [this, &operators] { change_mood(operators); });
  for (std::size_t number = 0; number < platform_names; ++number) {
    const Site blog{fmt::format("https://blog{}{}", number, platform), {404}, {}, 0, &operators};
    add_feed(sites_.emplace_back(blog).origin);
  }
  auto& hub = sites_.emplace_back(Site{audit::split_url(hub_url).origin, {404}});
  world.now_and_then(2 * moods, [this, &hub] { change_mood(hub); });
}

std::vector<std::string> Publishers::feed_urls() const {
  std::vector<std::string> urls;
  urls.reserve(feeds_.size());
  for (const auto& feed : feeds_) urls.push_back(feed.places.front());
  return urls;
}

std::vector<std::string> Publishers::hosts() const {
  std::set<std::string> names;
  for (const auto& site : sites_) names.insert(audit::split_url(site.origin).host);
  for (const auto& [suffix, gap] : world_.log.setup.host_groups) names.insert(suffix);
  return {names.begin(), names.end()};
}

Known Publishers::known_of(const std::string& url) const {
  const auto& feed = *feed_at_.at(url);
  Known known{etag_of(feed.version)};
  for (const auto& entry : feed.content.entries) known.ids.push_back(entry.id);
  return known;
}

void Publishers::correct_soon(const std::string& url) {
  world_.after(dice_.between(1s, 8s), [this, &feed = *feed_at_.at(url)] { edit(feed, 0); });
}

void Publishers::add_feed(const std::string& origin) {
  const auto number = feeds_.size();
  auto& feed = feeds_.emplace_back();
  feed.place = fmt::format("{}/feeds/{}.xml", origin, number);
  feed.places = {feed.place};
  feed_at_[feed.place] = &feed;
  const bool is_private = number % 7 == 5;
  if (is_private) world_.log.setup.private_feeds.insert(feed.place);
  if (number % 3 == 1) {
    feed.content.hub = hub_url;
    feed.content.self = feed.place;
  }
  feed.entries_listed = 2 + dice_.below(4);
  feed.has_etag = dice_.percent(75);
  feed.has_date = dice_.percent(60);
  feed.content.site = (dice_.percent(75) ? origin : "https://articles.test") + "/";
  if (dice_.percent(40)) {
    feed.content.icon = add_icon(fmt::format("https://static.test/icons/{}.gif", dice_.below(4)));
  }
  post(feed);
  post(feed);
  const auto rhythm = world_.scenario.between_posts;
  world_.now_and_then(dice_.between(rhythm / 2, 2 * rhythm), [this, &feed] { post(feed); });
  world_.now_and_then(4 * rhythm,
                      [this, &feed] { edit(feed, dice_.below(feed.content.entries.size())); });
  if (is_private || is_calm(audit::split_url(origin).host) || origin.ends_with(platform)) return;
  world_.now_and_then(world_.scenario.length * 2 / 3, [this, &feed] { move(feed); });
}

std::string Publishers::add_icon(const std::string& url) {
  const Answer image{.status = 200,
                     .headers = {{"etag", "\"icon\""}},
                     .body = "GIF89a....some square pixels",
                     .is_image = true};
  const std::array<Script, 6> scripts{{{image},
                                       {image, some_error(), image},
                                       {some_error(), image},
                                       {{.status = 404}},
                                       {{.status = 404}, image},
                                       {html("<p>No such file")}}};
  files_.emplace(url, dice_.one_of(scripts));
  return url;
}

std::string Publishers::add_page(const std::string& url) {
  const auto found = html(
      "<head><meta property='og:image' content='/cover.jpg'></head>"
      "<body><a href='/elsewhere'>More</a>");
  auto& script = files_[url];
  const auto kind = dice_.below(100);
  if (kind < 12) {
    script.assign(1 + dice_.below(9), some_error());
    script.push_back(found);
  } else if (kind < 20) {
    script = {{.status = dice_.percent(50) ? 404 : 403}};
  } else if (kind < 28) {
    script = {
        redirect(302, add_page(fmt::format("{}/mirror/{}", dice_.one_of(origins), files_.size())))};
  } else if (kind < 31) {
    script = {{.status = 200, .headers = {{"content-type", "application/pdf"}}, .body = "%PDF-1"}};
  } else if (kind < 32 && dice_.percent(25)) {
    script = {html("<head><!--" + std::string(1'200'000, '.'))};
  } else {
    script = {kind < 50 ? html("<p>No image here") : found};
  }
  return url;
}

void Publishers::post(Feed& feed) {
  const auto id = fmt::format("post-{}", ++feed.posts);
  // Now and then two feeds name the same article.
  if (last_page_.empty() || !dice_.percent(10)) {
    last_page_ = add_page(fmt::format("{}{}/{}", feed.content.site,
                                      dice_.percent(10) ? "private" : "posts", files_.size()));
  }
  auto& entries = feed.content.entries;
  entries.insert(entries.begin(), {id, "About " + id, last_page_ + "#" + id, dice_.percent(40)});
  if (entries.size() > feed.entries_listed) entries.pop_back();
  touch(feed);
}

void Publishers::edit(Feed& feed, std::size_t index) {
  auto& entry = feed.content.entries.at(index);
  entry.title = fmt::format("About {}, version {}", entry.id, feed.version);
  touch(feed);
}

void Publishers::touch(Feed& feed) {
  ++feed.version;
  feed.modified = std::max(world_.now(), feed.modified + 1s);
  on_change(feed.places.front());
}

void Publishers::move(Feed& feed) {
  constexpr std::array statuses{301, 302, 307, 308};
  feed.redirect = dice_.one_of(statuses);
  feed.place = fmt::format("{}/moved/{}.xml", dice_.one_of(origins), feed_at_.size());
  feed.places.push_back(feed.place);
  feed_at_[feed.place] = &feed;
}

void Publishers::change_robots(Site& site) {
  const Answer file{.status = 200, .body = dice_.one_of(robots_files), .is_robots = true};
  const auto kind = dice_.below(10);
  site.robots = file;
  if (kind == 0) site.robots = {.status = 404};
  if (kind == 1) site.robots = some_error();
  if (kind == 2) {
    const auto target = fmt::format("https://static.test/robots/{}.txt", files_.size());
    files_[target] = {file};
    site.robots = redirect(301, target);
  }
}

void Publishers::change_mood(Site& site) {
  site.trouble = dice_.percent(15) ? html("<p>Back soon") : some_error();
  if (dice_.percent(10)) site.trouble = Answer{.status = dice_.percent(75) ? 404 : 410};
  site.trouble_percent = dice_.percent(60) ? 100 : 40;
  const auto moods = world_.scenario.between_moods;
  world_.after(dice_.between(moods / 50, dice_.percent(15) ? moods : moods / 5),
               [&site] { site.trouble.reset(); });
}

Answer Publishers::some_error() {
  constexpr std::array statuses{0, 0, 408, 429, 429, 500, 502, 503};
  Answer error{.status = dice_.one_of(statuses)};
  error.stalls = error.status == 0 && dice_.percent(70);
  if ((error.status == 429 || error.status == 503) && dice_.percent(70)) {
    const auto wait = dice_.between(1s, dice_.percent(30) ? world_.scenario.length / 4 : 40min);
    error.headers["retry-after"] =
        dice_.percent(25) ? http_date(world_.now() + wait) : std::to_string(wait / 1s);
  }
  return error;
}

Answer Publishers::answer(const audit::Request& request) {
  const auto url = audit::split_url(request.url);
  const auto& site = *std::ranges::find(sites_, url.origin, &Site::origin);
  const auto& mood = site.mood_of == nullptr ? site : *site.mood_of;
  if (mood.trouble && dice_.percent(mood.trouble_percent)) return *mood.trouble;
  if (url.target == "/robots.txt") return site.robots;
  if (request.url == hub_url) return at_hub(request);
  if (const auto feed = feed_at_.find(request.url); feed != feed_at_.end()) {
    return serve(*feed->second, request);
  }
  const auto file = files_.find(request.url);
  if (file == files_.end()) return {.status = 404};
  auto next = file->second.front();
  if (file->second.size() > 1) file->second.pop_front();
  return next;
}

Answer Publishers::serve(Feed& feed, const audit::Request& request) {
  if (request.url != feed.place) return redirect(feed.redirect, feed.place);
  Answer answer{.status = 304};
  const auto etag = etag_of(feed.version);
  const auto date = http_date(feed.modified);
  if (feed.has_etag) answer.headers["etag"] = etag;
  if (feed.has_date) answer.headers["last-modified"] = date;
  const bool unchanged = feed.has_etag
                             ? audit::header(request.headers, "if-none-match") == etag
                             : audit::header(request.headers, "if-modified-since") == date;
  if (unchanged) return answer;
  answer.status = 200;
  answer.body = rss(feed.content);
  answer.feed = feed.content;
  if (std::exchange(feed.version_served, feed.version) != feed.version)
    answer.news_of = feed.places.front();
  return answer;
}

}  // namespace serene::simulation
