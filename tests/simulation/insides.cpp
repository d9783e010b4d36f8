#include "tests/simulation/insides.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <map>

namespace serene::simulation {
namespace {

using Rows = std::map<std::string, std::string>;

Rows copied_rows(const Store& store, Shard shard) {
  Rows rows;
  store.disk().scan(range_of(shard).from, range_of(shard).to, [&](auto key, auto value) {
    // An owner copies a host's record only when a successor would need it.
    const auto table = static_cast<Table>(key[1]);
    if (table != Table::host && table != Table::throttled) rows.emplace(key, value);
    return true;
  });
  return rows;
}

void compare(const Context& one, const Context& other, Shard shard) {
  if (one.store.head(shard).version != other.store.head(shard).version) return;
  const auto ours = copied_rows(one.store, shard);
  const auto theirs = copied_rows(other.store, shard);
  if (ours == theirs) return;
  const auto [left, right] = std::ranges::mismatch(ours, theirs);
  throw Failure{
      ErrorCode::unavailable,
      fmt::format("nodes {} and {} have shard {} at one version, but differ at {:?}", one.self.name,
                  other.self.name, shard, left != ours.end() ? left->first : right->first)};
}

}  // namespace

void check_one_owner(Nodes nodes) {
  for (std::size_t index = 0; index < shard_count; ++index) {
    const auto shard = static_cast<Shard>(index);
    const auto owns = [&](const Context* node) {
      return node->ownership.phase(shard) == Ownership::Phase::serving &&
             node->ownership.may_start(shard, node->now());
    };
    if (std::ranges::count_if(nodes, owns) > 1)
      throw Failure{ErrorCode::unavailable, fmt::format("two nodes serve shard {}", shard)};
  }
}

void check_copies(Nodes nodes) {
  for (const Shard shard : all_shards()) {
    for (std::size_t one = 0; one < nodes.size(); ++one) {
      for (const auto* other : nodes.first(one)) compare(*nodes[one], *other, shard);
    }
  }
}

void check_not_stored(const Context& node, const std::string& secret) {
  node.store.disk().scan("", "\xff\xff", [&](std::string_view key, std::string_view value) {
    if (key.find(secret) == std::string_view::npos && value.find(secret) == std::string_view::npos)
      return true;
    throw Failure{ErrorCode::unavailable,
                  fmt::format("node {} stores a secret under {:?}", node.self.name, key)};
  });
}

}  // namespace serene::simulation
