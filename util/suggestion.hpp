#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace serene {

// The choice that `word` is probably a slip for, or "".
std::string_view nearest(std::string_view word, const std::vector<std::string_view>& choices);

// To end a message with: "did you mean X?" if a choice is near, otherwise all the choices.
std::string suggestion(std::string_view word, const std::vector<std::string_view>& choices);

}  // namespace serene
