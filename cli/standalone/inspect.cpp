#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/control/subscription_lists.hpp"
#include "cli/output/views.hpp"
#include "cli/standalone/standalone.hpp"
#include "formats/feed.hpp"
#include "formats/page.hpp"
#include "formats/robots.hpp"
#include "formats/subscriptions.hpp"

namespace serene {
namespace {

template <class T>
T value_from(const std::string& file, Result<T> result) {
  if (!result) result.error().message = file + ": " + result.error().message;
  return value_or_throw(std::move(result));
}

Json inspect_feed(const std::string& file, const Url& url, const std::string& content_type) {
  const auto bytes = value_or_throw(read_file(file, promised::feed_bytes));
  const auto feed = value_from(file, parse_feed(bytes, url.text(), content_type));
  auto entries = Json::array();
  for (const auto& entry : entries_of(feed)) entries.push_back(to_json(entry));
  return {{"format", feed.format},
          {"title", or_null(feed.title)},
          {"site_url", or_null(feed.site_url)},
          {"icon_url", or_null(feed.icon_url)},
          {"entries", std::move(entries)},
          {"warnings", feed.warnings}};
}

Json inspect_page(const std::string& file, const Url& url, const std::string& content_type) {
  const auto bytes = value_or_throw(read_start(file, promised::page_bytes));
  return {{"og_image", or_null(find_og_image(bytes, url.text(), content_type))}};
}

Json inspect_robots(const std::string& file, const Url& url, const std::string& agent) {
  // One byte more than it reads tells the parser that the file goes on.
  const auto bytes = value_or_throw(read_start(file, promised::robots_bytes + 1));
  const auto robots = parse_robots(bytes, agent);
  Json crawl_delay;
  if (robots.crawl_delay) crawl_delay = std::chrono::duration<double>{*robots.crawl_delay}.count();
  return {{"allowed", allows(robots, url.target(), policy_of(Purpose::page).disallow)},
          {"feed_allowed", allows(robots, url.target(), policy_of(Purpose::poll).disallow)},
          {"crawl_delay", crawl_delay}};
}

Json inspect_opml(const std::string& file) {
  auto urls = Json::array();
  const auto bytes = value_or_throw(read_file(file, most_list_bytes));
  for (const auto& listed : value_from(file, parse_opml(bytes))) urls.push_back(listed.text);
  return {{"feed_urls", std::move(urls)}};
}

Json inspect(const Invocation& call, const std::string& file) {
  const auto name = call.spec->name;
  if (name == "inspect opml") return inspect_opml(file);
  const auto url = value_or_throw(Url::from_pasted(call.value("url")));
  if (name == "inspect feed") return inspect_feed(file, url, call.value("content-type"));
  if (name == "inspect page") return inspect_page(file, url, call.value("content-type"));
  return inspect_robots(file, url, call.value_or("agent", BotSettings{}.name));
}

}  // namespace

int run_inspect(const Invocation& call, const Console& console) {
  const auto files = call.values("file");
  int status = 0;
  for (const auto& file : files) {
    status |= console.reporting_failure([&] {
      const auto result = inspect(call, file);
      if (files.size() > 1 && !console.json) {
        console.write("\n" + console.styled(printable(file), Style::bold) + "\n");
      }
      show(console, result);
      return 0;
    });
  }
  return status;
}

}  // namespace serene
