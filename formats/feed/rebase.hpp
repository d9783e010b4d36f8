#pragma once

#include <string>
#include <string_view>

#include "model/mirror.hpp"

namespace serene {

// A feed that came from `url`, made fit to be served from another address. Text is only added, and
// only where a relative link would otherwise lead to that address. Nothing is touched by which
// readers tell entries apart.
std::string rebased(std::string_view bytes, std::string_view url);

// That, compressed. A document in UTF-16 or UTF-32 becomes UTF-8 if anything is added to it.
MirroredDocument for_mirror(std::string_view bytes, std::string_view url,
                            std::string_view content_type);

}  // namespace serene
