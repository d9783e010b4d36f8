#pragma once

#include "storage/records.hpp"
#include "storage/store.hpp"

// WebSub leases in the store. A lease lies in its feed's shard, and is wanted for as long as the
// feed's record has its token. So a feed only creates leases, and their own actors do the rest.
namespace serene {

// Nothing unless the text has the form of a token.
std::optional<Shard> shard_of_token(std::string_view token);

std::optional<HubLease> load_hub_lease(const Store& store, const std::string& token);

ScheduledJob job_for(const HubLease& lease, Shard shard, const std::string& token);

// Starts a lease, and gives the state for the feed's record.
PushState begin_hub_lease(Change& change, const Url& feed, const std::string& hub,
                          const std::string& topic, Time now);

// Wakes the actor of the lease, if there is one. The same write must take its token from the feed.
void end_hub_lease(Change& change, const PushState& push);

}  // namespace serene
