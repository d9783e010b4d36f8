#pragma once

#include "actors/feed/feed_view.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/runtime/context.hpp"

namespace serene {

// Throws Failure (not_found) if it is not subscribed.
FeedRecord subscribed_feed(const Context& node, const Url& url);

// With what it waits for, as far as this node can tell.
view::Feed describe_feed(const Context& node, const Url& url, const FeedRecord& feed);

}  // namespace serene
