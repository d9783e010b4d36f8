#pragma once

#include <optional>
#include <string_view>

// The files of this folder, which the build embeds.
namespace serene::status_page {

extern const std::string_view html;
extern const std::string_view style;

// The module at a path such as "/status.js".
std::optional<std::string_view> script(std::string_view path);

}  // namespace serene::status_page
