#include "formats/identity/causes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace serene {
namespace {

constexpr auto names = std::to_array<std::string_view>({"GUID", "link", "title", "text"});
constexpr std::size_t lookups_before_sorting = 16;

std::array<std::uint64_t, 4> values_of(const Fingerprint& print) {
  return {print.id, print.link, print.title, print.body};
}

}  // namespace

CauseOfNew::CauseOfNew(const Seen& before) {
  for (const auto& entry : before.entries) {
    const auto values = values_of(entry.fingerprint);
    for (std::size_t field = 0; field < names.size(); ++field)
      known_.at(field).push_back(values.at(field));
  }
}

std::string CauseOfNew::operator()(const Fingerprint& item) {
  if (known_.front().empty()) return "no entry of the feed was known";
  ++lookups_;
  std::vector<std::string_view> shared;
  for (std::size_t field = 0; field < names.size(); ++field) {
    auto& known = known_.at(field);
    if (lookups_ == lookups_before_sorting) std::ranges::sort(known);
    const auto value = values_of(item).at(field);
    const bool found = lookups_ < lookups_before_sorting ? std::ranges::count(known, value) > 0
                                                         : std::ranges::binary_search(known, value);
    if (value != 0 && found) shared.push_back(names.at(field));
  }
  if (shared.empty()) return "no known entry has its GUID, link, title or text";
  return fmt::format("it shares with known entries only its {}", fmt::join(shared, ", "));
}

}  // namespace serene
