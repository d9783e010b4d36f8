#include "actors/host/http_request.hpp"

#include "formats/html/page_scanner.hpp"

namespace serene {

HttpRequest http_request_for(const Fetch& fetch, const Headers& signature, const BotSettings& bot,
                             const NodeSettings& node) {
  const auto limits = limits_of(fetch.resource());
  HttpRequest request{
      .url = fetch.url,
      .headers = {{"User-Agent", bot.user_agent()}, {"Accept", std::string{limits.accept}}},
      .bind = policy_of(fetch.purpose).static_address ? node.bind : node.on_demand_bind,
      .timeout = limits.time,
      .max_bytes = limits.bytes,
      .cut_at_limit = limits.cut_at_limit,
      .form = fetch.form,
      .ipv6_bind = node.ipv6_bind,
      .confidential = fetch.carries_secret(),
      .keeps_any_body = fetch.resource() == Resource::hub};
  request.headers.insert(request.headers.end(), fetch.headers.begin(), fetch.headers.end());
  request.headers.insert(request.headers.end(), signature.begin(), signature.end());
  if (fetch.resource() == Resource::page) {
    request.seen_enough =
        std::bind_front(&PageScanner::has_passed_image, std::make_shared<PageScanner>());
  }
  return request;
}

}  // namespace serene
