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

}  // namespace serene
