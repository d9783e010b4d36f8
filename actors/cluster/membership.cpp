#include "actors/cluster/membership.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/changes.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

std::optional<std::string> unlisted(const Member& member, const Member& by) {
  for (const auto& address : {member.egress, member.ipv6_egress}) {
    if (address.empty() || std::ranges::count(by.listed_egresses, address) > 0) continue;
    return fmt::format("node {} leaves from {}, which the configuration of node {} does not list",
                       member.replica.node, address, by.replica.node);
  }
  return std::nullopt;
}

}  // namespace

Member describe_member(const Settings& settings, const NodeSettings& node, Duration lease) {
  Member member{.egress = node.egress, .shared_settings = agreed_values(settings)};
  member.shared_settings.insert(
      {{"protocol version", std::to_string(protocol_version)}, {"lease", spell_exactly(lease)}});
  member.ipv6_egress = node.ipv6_egress;
  for (const auto& each : settings.nodes) {
    member.listed_egresses.push_back(each.egress);
    if (!each.ipv6_egress.empty()) member.listed_egresses.push_back(each.ipv6_egress);
  }
  return member;
}

std::optional<std::string> disagreement(const Member& ours, const Member& theirs) {
  for (const auto& [name, value] : ours.shared_settings) {
    const auto other = theirs.shared_settings.find(name);
    if (other == theirs.shared_settings.end() || other->second == value) continue;
    return fmt::format("{} is {} on node {} but {} on node {}", name, in_quotes(value),
                       ours.replica.node, in_quotes(other->second), theirs.replica.node);
  }
  const auto missing = unlisted(ours, theirs);
  return missing ? missing : unlisted(theirs, ours);
}

}  // namespace serene
