#pragma once

#include "messages/commands/feeds.hpp"
#include "model/settings.hpp"
#include "storage/store.hpp"

namespace serene {

// A feed as the application sees it, when it asks and in `feed` events.

// Where and when a feed is looked at.
struct Vantage {
  const Store& store;
  const Settings& settings;
  const std::string& node_name;
  Time now;
};

view::Feed describe_feed(const Vantage& from, const Url& url, const FeedRecord& feed);

// Logs a `feed` event if anything has changed that an application shows or acts on.
void announce_changes(Change& change, const Vantage& from, const Url& url, const FeedRecord& before,
                      const FeedRecord& feed);

}  // namespace serene
