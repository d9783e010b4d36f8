#pragma once

#include "actors/feed/poll.hpp"

// How a feed comes to be fetched from another address than its name (R11).
namespace serene {

// After a poll that succeeded and has been scheduled. If the feed's document says that it has
// moved, the poll stays due and goes on there.
void note_moves(const Poll& poll, FeedRecord& feed);

// Gives true if the feed has not failed, because the answer was a <redirect> that the poll goes on
// to follow, or came from an address that the feed has only announced.
bool excuse_failure(const Poll& poll, FeedRecord& feed);

// After a failure that `feed.failures` counts. The move may have been taken back, so now and then
// the next poll asks the subscribed URL. Gives true if a 410 is not final, as only one of the two
// addresses has given it.
bool look_back(const Poll& poll, const std::optional<Error>& error_before, FeedRecord& feed);

}  // namespace serene
