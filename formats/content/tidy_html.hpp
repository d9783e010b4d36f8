#pragma once

#include <gumbo.h>

#include <memory_resource>
#include <string_view>

namespace serene {

// Most entries are common elements, nested and closed as they should be. This builds their tree as
// the HTML standard would, far sooner than Gumbo, and gives null at the first thing that needs any
// more of the standard. The result is an <html> element that holds only a <body>.
const GumboNode* read_tidy_html(std::string_view html, std::pmr::memory_resource& arena);

}  // namespace serene
