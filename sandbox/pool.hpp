#pragma once

#include <cstdint>
#include <memory>

#include "sandbox/parser.hpp"

namespace serene {

// Parses in a few confined processes, so that a crash, a hang or a runaway allocation costs only
// the document that caused it. Large documents share `memory_budget`; one of them can always
// proceed. The executable's `main` must hand `parser_argument` to `serve_as_parser`. Throws
// Failure if no parser can start, or none with a sandbox that is required.
std::unique_ptr<Parser> make_parser_pool(std::uint64_t memory_budget, bool sandbox_required);

}  // namespace serene
