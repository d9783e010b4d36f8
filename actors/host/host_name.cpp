#include "actors/host/host_name.hpp"

namespace serene {
namespace {

const HostGroup* group_of(const Settings& settings, std::string_view name) {
  const HostGroup* longest = nullptr;
  for (const auto& group : settings.host_groups) {
    if (!name.ends_with(group.suffix)) continue;
    const auto front = name.substr(0, name.size() - group.suffix.size());
    if (!front.empty() && front.back() != '.') continue;
    if (longest == nullptr || group.suffix.size() > longest->suffix.size()) longest = &group;
  }
  return longest;
}

}  // namespace

std::string host_of(const Settings& settings, std::string_view name) {
  const auto* group = group_of(settings, name);
  return group != nullptr ? group->suffix : std::string{name};
}

Duration gap_of(const Settings& settings, std::string_view host) {
  const auto* group = group_of(settings, host);
  return group != nullptr && group->gap ? *group->gap : settings.fetch.host_gap;
}

}  // namespace serene
