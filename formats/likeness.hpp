#pragma once

#include "formats/identity.hpp"

namespace serene {

// A distinct item of a document.
struct Candidate {
  std::size_t item = 0;
  Fingerprint fingerprint;
  std::uint64_t revision = 0;
  bool misread_by_first_release = false;
  const SeenEntry* match = nullptr;
};

// Finds for each candidate the entry that it was before, if any. Gives which entries were found.
// In doubt it finds none, since a missed entry is worse than a duplicate.
std::vector<bool> match_candidates(std::vector<Candidate>& candidates,
                                   const std::vector<SeenEntry>& entries);

}  // namespace serene
