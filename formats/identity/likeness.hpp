#pragma once

#include "formats/identity/identity.hpp"

namespace serene {

// A distinct item of a document.
struct Candidate {
  std::size_t item = 0;
  Fingerprint fingerprint;
  std::uint64_t revision = 0;
  bool misread_by_first_release = false;
  const SeenEntry* match = nullptr;
};

// The places of the entries that have a GUID, link, title or text in common with some candidate, or
// lack one that it lacks too. No other can match, and in most mature feeds they are few.
std::vector<std::size_t> related_entries(const std::vector<Candidate>& candidates,
                                         const std::vector<SeenEntry>& entries);

// Finds for each candidate the entry that it was before, if any. Gives which entries were found.
// In doubt it finds none, since a missed entry is worse than a duplicate.
std::vector<bool> match_candidates(std::vector<Candidate>& candidates,
                                   const std::vector<SeenEntry>& entries,
                                   std::span<const std::size_t> related);

}  // namespace serene
