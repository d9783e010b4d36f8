#pragma once

#include <array>
#include <vector>

#include "formats/identity/seen.hpp"

namespace serene {

// Tells what an item that matched no entry shares with known ones, for whoever asks why an entry
// came twice.
class CauseOfNew {
 public:
  explicit CauseOfNew(const Seen& before);
  std::string operator()(const Fingerprint& item);

 private:
  // Of GUIDs, links, titles and texts. A few new items are quicker to look up without sorting.
  std::array<std::vector<std::uint64_t>, 4> known_;
  std::size_t lookups_ = 0;
};

}  // namespace serene
