#pragma once

#include "formats/identity/seen.hpp"
#include "model/entry.hpp"

namespace serene {

// A hash for each Aspect of an entry as it is delivered. Markup that shows alike hashes alike.
std::vector<std::uint32_t> look_of(const Entry& entry);

}  // namespace serene
