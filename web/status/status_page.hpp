#pragma once

#include <string_view>

// The files of page/, which the build embeds.
namespace serene::status_page {

extern const std::string_view html;
extern const std::string_view style;
extern const std::string_view script;

}  // namespace serene::status_page
