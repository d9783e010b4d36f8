#pragma once

#include "model/settings.hpp"
#include "storage/records.hpp"

namespace serene {

// Where a feed can be subscribed to. It has no hubs while WebSub is off.
struct HubChoice {
  std::vector<std::string> hubs;  // in the order to try them
  std::string topic;
};

// The hub that the feed's platform documents, or else those that the feed names (R17).
HubChoice hubs_for(const FeedRecord& feed, const std::string& name, const Settings& settings);

// A hub may decode what is percent-encoded in a topic, or add a slash.
bool is_same_topic(const std::string& left, const std::string& right);

}  // namespace serene
