#pragma once

#include "actors/feed/feed_view.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/runtime/context.hpp"

namespace serene {

// Throws Failure (not_found) if it is not subscribed.
inline FeedRecord subscribed_feed(const Context& node, const Url& url) {
  auto feed = load_feed(node.store, url);
  if (!feed) throw Failure{not_subscribed(url).value()};
  return std::move(*feed);
}

inline view::Feed describe_feed(const Context& node, const Url& url, const FeedRecord& feed) {
  return describe_feed(Vantage{node.store, node.settings(), node.self.name, node.now()}, url, feed);
}

}  // namespace serene
