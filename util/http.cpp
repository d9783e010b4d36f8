#include "util/http.hpp"

#include "util/text.hpp"

namespace serene {

std::string_view header_value(const Headers& headers, std::string_view name) {
  for (const auto& header : headers) {
    if (equals_ignoring_case(header.name, name)) return header.value;
  }
  return {};
}

}  // namespace serene
