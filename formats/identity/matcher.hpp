#pragma once

#include "formats/identity/candidates.hpp"
#include "formats/identity/identity.hpp"

namespace serene {

// Finds for each candidate the entry that it was before, if any, and completes its fingerprint.
// Gives which entries were found.
std::vector<bool> match_candidates(std::vector<Candidate>& candidates, const ParsedFeed& feed,
                                   const std::vector<SeenEntry>& entries, const PollTime& poll);

// Whether a date has moved on by the time between two polls, as the time of the request does.
bool follows_clock(const Fingerprint& now, const Fingerprint& then, const PollTime& poll);

}  // namespace serene
