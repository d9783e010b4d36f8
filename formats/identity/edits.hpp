#pragma once

#include "formats/identity/identity.hpp"
#include "model/entry.hpp"

// Decides which changes of an entry are announced, and when. An aspect that changes at poll after
// poll is held back until it has settled, so that churn costs few events and no edit is lost.
namespace serene {

// Gives the entry its revision, and notes it in `seen`. Gives the cause of the `updated` that is
// due, or "".
std::string note_version(SeenEntry& seen, Entry& entry, const ItemMatch& match, std::uint32_t poll);

struct SettledEdits {
  std::vector<std::string> keys;  // of the entries whose stored version is now to be announced
  bool more_are_held = false;
  SERENE_FIELDS(keys, more_are_held)
};

// Call it after each poll. `delisted` are the keys whose rows this poll erases.
SettledEdits take_settled_edits(Seen& seen, std::span<const std::string> delisted,
                                std::uint32_t poll);

}  // namespace serene
