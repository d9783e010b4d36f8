#include "actors/runtime/actor_stats.hpp"

#include <algorithm>
#include <vector>

namespace serene {

void ActorStats::enter(Kind kind, Live& live) {
  const std::scoped_lock lock{of_kind(kind).mutex};
  live.place = of_kind(kind).alive.insert(of_kind(kind).alive.end(), &live);
}

void ActorStats::leave(Kind kind, Live& live) {
  const std::scoped_lock lock{of_kind(kind).mutex};
  of_kind(kind).alive.erase(live.place);
}

void ActorStats::for_each(Kind kind, const std::function<void(const Live&)>& visit) {
  const std::scoped_lock lock{of_kind(kind).mutex};
  for (const auto* live : of_kind(kind).alive) visit(*live);
}

bool ActorStats::empty() {
  return std::ranges::all_of(kinds_, [](OfKind& each) {
    const std::scoped_lock lock{each.mutex};
    return each.alive.empty();
  });
}

void ActorStats::kill(Kind kind, std::string_view name) {
  std::vector<std::function<void()>> kills;
  for_each(kind, [&](const Live& live) {
    if (name.empty() || live.name == name) kills.push_back(live.kill);
  });
  for (const auto& kill : kills) kill();
}

}  // namespace serene
