#pragma once

#include <cstdint>

#include "util/enum_names.hpp"

namespace serene {

// Stored by number: append only.
enum class FeedStatus : std::uint8_t { active, backoff, disallowed, gone };

constexpr auto names_of(FeedStatus /*status*/) {
  return named("active", "backoff", "disallowed", "gone");
}

// Stored by number: append only.
enum class PageStatus : std::uint8_t { pending, found, none, disallowed, retrying, resting, gone };

constexpr auto names_of(PageStatus /*status*/) {
  return named("pending", "found", "none", "disallowed", "retrying", "resting", "gone");
}

}  // namespace serene
