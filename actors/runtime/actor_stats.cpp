#include "actors/runtime/actor_stats.hpp"

#include <algorithm>
#include <vector>

namespace serene {

void Census::enter(Kind kind, Vitals& vitals) {
  const std::scoped_lock lock{roll(kind).mutex};
  vitals.place = roll(kind).alive.insert(roll(kind).alive.end(), &vitals);
}

void Census::leave(Kind kind, Vitals& vitals) {
  const std::scoped_lock lock{roll(kind).mutex};
  roll(kind).alive.erase(vitals.place);
}

void Census::for_each(Kind kind, const std::function<void(const Vitals&)>& visit) {
  const std::scoped_lock lock{roll(kind).mutex};
  for (const auto* vitals : roll(kind).alive) visit(*vitals);
}

bool Census::empty() {
  return std::ranges::all_of(rolls_, [](Roll& each) {
    const std::scoped_lock lock{each.mutex};
    return each.alive.empty();
  });
}

void Census::kill(Kind kind, std::string_view name) {
  std::vector<std::function<void()>> kills;
  for_each(kind, [&](const Vitals& vitals) {
    if (name.empty() || vitals.name == name) kills.push_back(vitals.kill);
  });
  for (const auto& kill : kills) kill();
}

}  // namespace serene
