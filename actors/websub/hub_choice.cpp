#include "actors/websub/hub_choice.hpp"

#include <curl/curl.h>

#include "formats/text/scan.hpp"
#include "model/private_name.hpp"
#include "util/handles.hpp"

namespace serene {
namespace {

const std::vector<Platform> known_platforms{
    {.feed_prefix = "https://www.youtube.com/feeds/videos.xml?channel_id=",
     .topic_prefix = "https://www.youtube.com/xml/feeds/videos.xml?channel_id=",
     .hub = "https://pubsubhubbub.appspot.com/subscribe"}};

std::string_view from_host_on(std::string_view url) {
  take_through(url, "://");
  take(url, "www.");
  return url;
}

std::string plainly(const std::string& topic) {
  int length = 0;
  const Owned<void, curl_free> decoded{
      curl_easy_unescape(nullptr, topic.data(), static_cast<int>(topic.size()), &length)};
  if (!decoded) throw std::bad_alloc{};
  std::string text{static_cast<const char*>(decoded.get()), static_cast<std::size_t>(length)};
  if (text.ends_with('/')) text.pop_back();
  return text;
}

}  // namespace

HubChoice hubs_for(const FeedRecord& feed, const std::string& name, const Settings& settings) {
  if (settings.websub_callback.empty()) return {};
  const auto& url = feed.moved_to.empty() ? name : feed.moved_to;
  for (const auto* platforms : {&settings.platforms, &known_platforms}) {
    for (const auto& [feed_prefix, topic_prefix, hub] : *platforms) {
      auto rest = from_host_on(url);
      if (take(rest, from_host_on(feed_prefix)) && !contains(name, private_path))
        return {{hub}, topic_prefix + std::string{take_through(rest, "&")}};
    }
  }
  return {feed.hubs, feed.self_url.empty() ? url : feed.self_url};
}

bool is_same_topic(const std::string& left, const std::string& right) {
  return plainly(left) == plainly(right);
}

}  // namespace serene
