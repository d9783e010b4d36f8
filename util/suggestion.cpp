#include "util/suggestion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "util/text.hpp"

namespace serene {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    auto diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const auto replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest(std::string_view word, const std::vector<std::string_view>& choices) {
  const auto typed = lower_case(word);
  std::string_view best;
  auto too_far = std::min<std::size_t>(typed.size(), 3);
  for (const auto choice : choices) {
    if (const auto distance = edit_distance(typed, lower_case(choice)); distance < too_far) {
      best = choice;
      too_far = distance;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, const std::vector<std::string_view>& choices) {
  const auto near = nearest(word, choices);
  return near.empty() ? fmt::format("choose from {}", fmt::join(choices, ", "))
                      : fmt::format("did you mean \"{}\"?", near);
}

}  // namespace serene
