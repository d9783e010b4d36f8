#include "actors/host/http_request.hpp"

#include "formats/page.hpp"

namespace serene {
namespace {

struct Resource {
  const char* accept;
  std::size_t max_bytes;
  bool cut_at_limit;
  Duration timeout;
};

constexpr Resource robots{"text/plain, */*;q=0.1", promised::robots_bytes, true,
                          promised::other_time};
constexpr Resource page{"text/html, application/xhtml+xml, */*;q=0.1", promised::page_bytes, true,
                        promised::other_time};
constexpr Resource icon{"image/*, */*;q=0.1", promised::icon_bytes, false, promised::other_time};
constexpr Resource feed{
    "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, "
    "text/xml;q=0.9, */*;q=0.1",
    promised::feed_bytes, false, promised::feed_time};

const Resource& resource_of(const Fetch& fetch) {
  if (fetch.for_robots) return robots;
  if (fetch.purpose == Purpose::page) return page;
  return fetch.purpose == Purpose::icon || fetch.purpose == Purpose::first_icon ? icon : feed;
}

}  // namespace

HttpRequest http_request_for(const Fetch& fetch, const Url& url, const Headers& signature,
                             const BotSettings& bot, const NodeSettings& node) {
  const auto& resource = resource_of(fetch);
  HttpRequest request{
      .url = url,
      .headers = {{"User-Agent", bot.user_agent()}, {"Accept", resource.accept}},
      .bind = policy_of(fetch.purpose).static_address ? node.bind : node.on_demand_bind,
      .timeout = resource.timeout,
      .max_bytes = resource.max_bytes,
      .cut_at_limit = resource.cut_at_limit};
  request.headers.insert(request.headers.end(), fetch.conditions.begin(), fetch.conditions.end());
  request.headers.insert(request.headers.end(), signature.begin(), signature.end());
  if (&resource == &page) {
    request.seen_enough = [finder = std::make_shared<OgImageFinder>(url.text(), "")](auto piece) {
      return finder->feed(piece);
    };
  }
  return request;
}

}  // namespace serene
