#include "actors/cluster/membership.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include "base/text.hpp"

namespace serene {
namespace {

std::string exactly(Duration duration) {
  return fmt::format("{}s", std::chrono::duration<double>{duration}.count());
}

std::string describe_groups(const Settings& settings) {
  std::set<std::string> groups;
  for (const auto& [suffix, gap] : settings.host_groups) {
    groups.insert(gap ? suffix + " " + exactly(*gap) : suffix);
  }
  return fmt::format("{}", fmt::join(groups, ", "));
}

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
  const auto& bot = settings.bot;
  Member member{.egress = node.egress,
                .shared_settings = {{"protocol version", std::to_string(protocol_version)},
                                    {"lease", exactly(lease)},
                                    {"[bot] name", bot.name},
                                    {"[bot] version", bot.version},
                                    {"[bot] url", bot.url},
                                    {"[fetch] host_gap", exactly(settings.fetch.host_gap)},
                                    {"[[host_group]]", describe_groups(settings)}}};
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
