#include "actors/host/remote_fetches.hpp"

#include "actors/host/redirects.hpp"

namespace serene {

// No ticket of an earlier process, or of an earlier registry, may be taken for one of these.
Courier::Courier(Actor& registry)
    : self_{registry},
      last_ticket_{registry.node().world.incarnation +
                   (std::uint64_t{registry.node().census.totals(Kind::registry).restarts} << 40)} {}

void Courier::carry(Fetch fetch, Shard from, Shard to, Respond<Fetched> respond) {
  const auto& node = self_.node();
  const auto ticket = fetch.ticket = ++last_ticket_;
  fetch.asker = node.self.name;
  open_[ticket] = {from, fetch.withdrawn};
  self_.ask_node(node.ownership.owner(to), std::move(fetch), fetch_patience,
                 [this, ticket, respond = std::move(respond)](Result<Fetched> fetched) {
                   respond(std::move(fetched));
                   drop(ticket);
                 });
}

bool Courier::confirm(std::uint64_t ticket) {
  const auto found = open_.find(ticket);
  if (found == open_.end()) return false;
  auto& [from, withdrawn, confirmed] = found->second;
  auto& ownership = self_.node().ownership;
  if ((withdrawn && *withdrawn) || !ownership.may_start(from, self_.now())) return false;
  if (!std::exchange(confirmed, true)) ++ownership.transfers(from);
  return true;
}

void Courier::drop(std::uint64_t ticket) {
  const auto dropped = open_.extract(ticket);
  if (dropped && dropped.mapped().confirmed) {
    --self_.node().ownership.transfers(dropped.mapped().from);
  }
}

void Courier::drop_all() {
  while (!open_.empty()) drop(open_.begin()->first);
}

}  // namespace serene
