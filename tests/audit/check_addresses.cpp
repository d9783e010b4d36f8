#include <algorithm>

#include "tests/audit/checks.hpp"

// However many names an address has, it gets only so many requests at once and in a second (R18).
// No fault excuses more.
namespace audit {

void check_addresses(const Evidence& evidence, Findings& findings) {
  const auto& setup = evidence.setup;
  std::map<std::string, std::vector<const Request*>> recent;  // by address
  for (const auto& request : evidence.log.requests) {
    if (request.to.empty()) continue;
    const auto is_open = [&](const Request* each) {
      return each->end > request.at + setup.tolerance;
    };
    const auto is_of_this_second = [&](const Request* each) {
      return each->at + 1 > request.at + setup.tolerance;
    };
    auto& others = recent[request.to];
    std::erase_if(others,
                  [&](const Request* each) { return !is_open(each) && !is_of_this_second(each); });
    const std::size_t at_once = 1 + std::ranges::count_if(others, is_open);
    const std::size_t in_a_second = 1 + std::ranges::count_if(others, is_of_this_second);
    if (at_once == setup.address_connections || in_a_second == setup.address_rate)
      findings.count("requests at an address's limit");
    if (at_once > setup.address_connections || in_a_second > setup.address_rate) {
      findings.broken("R18", request,
                      fmt::format("{} had {} requests at once and {} in a second", request.to,
                                  at_once, in_a_second));
    }
    others.push_back(&request);
  }
}

}  // namespace audit
