#pragma once

#include "model/posting_history.hpp"

#include <string>

namespace serene {

// A feed's history in words, for operators: "it usually posts on Tuesdays at 09:00 UTC".
std::string describe_pattern(const PostingHistory& history, Time now);

}  // namespace serene
