#pragma once

#include "util/url.hpp"

namespace serene {

// A private feed is named by its origin, this path and a keyed hash. So it lies in its host's
// shard, and its name tells nothing of its URL or its account.
constexpr std::string_view private_path = "/.private-feed/";

inline bool is_private_name(const Url& url) {
  return url.target().starts_with(private_path);
}

}  // namespace serene
