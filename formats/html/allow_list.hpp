#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace serene {

enum class Layout : std::uint8_t { phrase, block };

// How an element of HTML is written out.
struct AllowedElement {
  std::string_view name;  // its own, or that of a plainer one
  Layout layout = Layout::phrase;
  std::vector<std::string_view> attributes;
};

// Null for an element of which only the content is kept.
const AllowedElement* allowed_element(std::string_view name);

}  // namespace serene
