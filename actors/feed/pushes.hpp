#pragma once

#include "polling/schedule.hpp"
#include "storage/store.hpp"

// What WebSub changes in a feed's record (R17). A push is only a hint that brings a poll forward.
namespace serene {

// Begins, keeps or ends the feed's lease, by the hubs that it names now.
void follow_hub(FeedRecord& feed, const Url& url, const Store& store, const Settings& settings,
                Change& change, Time now);

// When the feed's lease ends, if a hub has confirmed one that still runs.
std::optional<Time> hub_lease_expiry(const FeedRecord& feed, const Store& store, Time now);

void note_push(FeedRecord& feed, const Intervals& intervals, bool during_poll, Time now);

// Judges the hub by a successful poll, before the next is scheduled.
void judge_hub(PushState& push, std::size_t added, std::size_t announced);

// Brings the next poll forward if a push is still to be followed up.
void follow_up_push(FeedRecord& feed, const Intervals& intervals, Time now);

// From a feed's last poll to the next that a hint may cause. Each such poll that was in vain
// doubles it, so false hints soon gain nothing.
Duration spacing_after_misses(std::uint32_t misses, const Intervals& intervals);

}  // namespace serene
