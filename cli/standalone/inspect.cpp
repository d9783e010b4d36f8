#include "cli/client/subscription_lists.hpp"
#include "cli/output/views.hpp"
#include "cli/standalone/standalone.hpp"
#include "config/values.hpp"
#include "formats/feed/feed.hpp"
#include "formats/html/page.hpp"
#include "formats/http/robots.hpp"
#include "formats/lists/subscriptions.hpp"
#include "sandbox/worker.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

Url source_of(const Invocation& call) {
  return value_or_throw(Url::from_pasted(call.value("url")));
}

std::vector<std::string> embed_hosts_of(const Invocation& call) {
  std::vector<std::string> hosts;
  for (const auto& text : call.values("embed-host")) {
    const auto host = parse_host_name(text);
    if (!host) throw Failure{ErrorCode::usage, in_quotes(text) + " is not a host name"};
    hosts.push_back(*host);
  }
  return hosts;
}

Json inspect_feed(const Invocation& call, std::string bytes) {
  const auto url = source_of(call);
  const auto feed =
      value_or_throw(parse_feed(std::move(bytes), url.text(), call.value("content-type")));

  return {{"format", feed.format},
          {"title", or_null(feed.title)},
          {"site_url", or_null(feed.site_url)},
          {"icon_url", or_null(feed.icon_url)},
          {"description", or_null(feed.details.description)},
          {"language", or_null(feed.details.language)},
          {"image_url", or_null(feed.details.image_url)},
          {"entries", json_of(entries_of(feed, embed_hosts_of(call)))},
          {"warnings", feed.warnings}};
}

Json inspect_page(const Invocation& call, const std::string& bytes) {
  const auto url = source_of(call);
  const auto images = find_images(bytes, url.text(), call.value("content-type"));
  return {{"og_image", or_null(images.og_image)}, {"image_url", or_null(images.preview())}};
}

Json inspect_robots(const Invocation& call, const std::string& bytes) {
  const auto url = source_of(call);
  const auto robots = parse_robots(bytes, call.value_or("agent", BotSettings{}.name));
  Json crawl_delay;
  if (robots.crawl_delay) crawl_delay = std::chrono::duration<double>{*robots.crawl_delay}.count();
  return {{"allowed", allows(robots, url.target(), policy_of(Purpose::page).disallow)},
          {"feed_allowed", allows(robots, url.target(), policy_of(Purpose::poll).disallow)},
          {"crawl_delay", crawl_delay}};
}

Json inspect_opml(const Invocation& /*call*/, const std::string& bytes) {
  auto urls = Json::array();
  for (const auto& listed : value_or_throw(parse_opml(bytes))) urls.push_back(listed.text);
  return {{"feed_urls", std::move(urls)}};
}

using Inspect = std::function<Json(const Invocation&, std::string bytes)>;

// A saved file is a publisher's bytes too, so it gets the same sandbox.
Json inspect_confined(const Invocation& call, const Inspect& inspect, const std::string& file,
                      std::string bytes) {
  auto text = attempt([&] {
    return parse_confined(
        [&] {
          return inspect(call, std::move(bytes))
              .dump(-1, ' ', false, Json::error_handler_t::replace);
        },
        !call.has("sandbox-optional"));
  });
  if (!text) text.error().message = file + ": " + text.error().message;
  return Json::parse(value_or_throw(std::move(text)));
}

int show_each_file(const Invocation& call, const Console& console, const Inspect& inspect,
                   decltype(read_file)* read, std::size_t most_bytes) {
  const auto files = call.values("file");
  int status = 0;
  for (const auto& file : files) {
    status |= console.reporting_failure([&] {
      const auto result =
          inspect_confined(call, inspect, file, value_or_throw(read(file, most_bytes)));
      if (files.size() > 1 && !console.json) {
        console.write("\n" + console.styled(printable(file), Style::bold) + "\n");
      }
      show(console, result);
      return 0;
    });
  }
  return status;
}

}  // namespace

int run_inspect_feed(const Invocation& call, const Console& console) {
  return show_each_file(call, console, inspect_feed, read_file, promised::feed_bytes);
}

int run_inspect_page(const Invocation& call, const Console& console) {
  return show_each_file(call, console, inspect_page, read_start, promised::page_bytes);
}

int run_inspect_robots(const Invocation& call, const Console& console) {
  // One byte more than it reads tells the parser that the file goes on.
  return show_each_file(call, console, inspect_robots, read_start, promised::robots_bytes + 1);
}

int run_inspect_opml(const Invocation& call, const Console& console) {
  return show_each_file(call, console, inspect_opml, read_file, most_list_bytes);
}

}  // namespace serene
