#pragma once

#include <string_view>

namespace serene {

// Whether an image's header shows that it is far from square, as a banner is (P5).
bool is_oblong(std::string_view bytes);

}  // namespace serene
