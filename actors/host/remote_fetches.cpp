#include "actors/host/remote_fetches.hpp"

#include "actors/host/redirects.hpp"

namespace serene {

// Fetch ids start at a new place, so that none of an earlier process or registry is mistaken for
// one of these.
RemoteFetches::RemoteFetches(Actor& registry)
    : self_{registry},
      last_fetch_id_{
          registry.node().environment.incarnation +
          (std::uint64_t{registry.node().actor_stats.totals(Kind::registry).restarts} << 40)} {}

Task<> RemoteFetches::forward(Fetch fetch, Shard from, Shard to, Promise<Result<Fetched>> answer) {
  const auto& node = self_.node();
  const auto fetch_id = fetch.fetch_id = ++last_fetch_id_;
  fetch.asker = node.self.name;
  open_[fetch_id] = {from, fetch.withdrawn};
  answer.set(co_await self_.ask_node(node.ownership.owner(to), std::move(fetch), fetch_timeout));
  drop(fetch_id);
}

bool RemoteFetches::confirm(std::uint64_t fetch_id) {
  const auto found = open_.find(fetch_id);
  if (found == open_.end()) return false;
  auto& [from, withdrawn, confirmed] = found->second;
  auto& ownership = self_.node().ownership;
  if ((withdrawn && *withdrawn) || !ownership.may_start(from, self_.now())) return false;
  if (!std::exchange(confirmed, true)) ++ownership.in_flight(from);
  return true;
}

void RemoteFetches::drop(std::uint64_t fetch_id) {
  const auto dropped = open_.extract(fetch_id);
  if (dropped && dropped.mapped().confirmed) {
    --self_.node().ownership.in_flight(dropped.mapped().from);
  }
}

void RemoteFetches::drop_all() {
  while (!open_.empty()) drop(open_.begin()->first);
}

}  // namespace serene
