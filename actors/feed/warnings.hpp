#pragma once

#include "storage/records.hpp"

namespace serene {

// What is wrong with a feed although its polls succeed.
std::vector<std::string> warnings_of(const FeedRecord& feed);

}  // namespace serene
