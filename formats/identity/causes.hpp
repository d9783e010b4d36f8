#pragma once

#include <vector>

#include "formats/identity/identity.hpp"

namespace serene {

// Why an item is announced, for whoever asks why an entry came twice.

// Tells what an item that matched no entry shares with known ones.
class CauseOfNew {
 public:
  CauseOfNew(const Seen& before, std::span<const std::size_t> related);
  std::string operator()(const Fingerprint& item) const;

 private:
  bool any_known_;
  // Each is sorted.
  std::vector<std::uint64_t> ids_;
  std::vector<std::uint32_t> links_;
  std::vector<std::uint32_t> titles_;
  std::vector<std::uint32_t> bodies_;
};

std::string cause_of_update(const Fingerprint& now, const Fingerprint& then);

}  // namespace serene
