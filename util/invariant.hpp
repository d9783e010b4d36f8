#pragma once

#include <cstdlib>
#include <source_location>
#include <string_view>

namespace serene {

[[noreturn]] void stop_for_broken_invariant(std::string_view what, std::source_location where);

// States what only a bug can make false. The process ends if it is, before it stores or sends
// anything that follows from the bug. Its work is on disk, and a standby has it too.
inline void invariant(bool holds, std::string_view what,
                      std::source_location where = std::source_location::current()) {
  if (!holds) stop_for_broken_invariant(what, where);
}

// Whether to check the invariants that take a lock or a read as well. Tests do.
inline bool costly_invariants = std::getenv("SERENEBOT_COSTLY_INVARIANTS") != nullptr;

}  // namespace serene
