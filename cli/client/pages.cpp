#include "cli/client/pages.hpp"

#include <algorithm>
#include <limits>

namespace serene {

void WarningPrinter::print(const std::vector<std::string>& warnings) {
  for (const auto& warning : warnings) {
    if (std::ranges::count(previous_, warning) == 0) console_.note("warning: " + warning);
  }
  previous_ = warnings;
}

RowLimit::RowLimit(const Arguments& arguments)
    : left_{arguments.contains("limit") ? std::stoul(arguments.at("limit"))
                                        : std::numeric_limits<std::size_t>::max()} {}

std::size_t RowLimit::for_next_page() const {
  constexpr std::size_t full_page = 1000;
  return left_ < full_page ? left_ : 0;
}

}  // namespace serene
