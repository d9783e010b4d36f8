#include "actors/feed/same_feed.hpp"

#include "actors/feed/feed_view.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "messages/commands/addresses.hpp"
#include "model/private_name.hpp"

namespace serene {
namespace {

template <class C>
Task<Result<typename C::Row>> ask_shard(Actor& self, Shard shard, const C& request) {
  const auto served = co_await self.ask_node(self.node().ownership.owner(shard),
                                             Serve{command_of(request), {shard}},
                                             self.node().environment.timing.reply);
  if (!served || !served->declined.empty())
    co_return fail(ErrorCode::out_of_reach, "the shard is not served");
  co_return typename C::Row{decode<ReplyTo<C>>(served->reply).rows.at(0)};
}

// The other feed that holds the address, or "".
Task<Result<std::string>> find_holder(Actor& self, const Url& url, ClaimAddress claim) {
  while (true) {
    auto holder = co_await ask_shard(self, home_of(claim.address), claim);
    if (holder == url.text()) co_return "";
    if (!holder || holder->empty() || *holder == claim.address.text() || !claim.lapsed.empty())
      co_return holder;
    const auto other = url_of(*holder);
    const auto confirmed =
        co_await ask_shard(self, home_of(other), ConfirmAddress{other, claim.address});
    if (!confirmed) co_return fail(confirmed.error());
    if (*confirmed) co_return other.text();
    claim.lapsed = other.text();
  }
}

void store_same_as(Context& node, const Url& url, const std::string& same_as) {
  const auto before = load_feed(node.store, url);
  if (!before || before->same_as == same_as) return;
  auto feed = *before;
  feed.same_as = same_as;
  Change change{home_of(url)};
  change.put(Table::feed, url.text(), feed);
  announce_changes(change, {node.store, node.settings(), node.self.name, node.now()}, url, *before,
                   feed);
  std::ignore = node.store.write(std::move(change));  // if it fails, the next poll finds the same
}

}  // namespace

Task<> review_same_as(Actor& self, const Url& url, const RedirectChain& redirects) {
  const auto& address = redirects.url;
  const auto& store = self.node().store;
  const auto feed = is_private_name(url) ? std::nullopt : load_feed(store, url);
  if (!feed || feed->last_error || feed->entries_left_out) co_return;
  // Nearly every feed is at its own address, which no other has claimed.
  if (address == url.text() && !store.read<AddressClaim>(home_of(url), Table::address, address)) {
    if (!feed->same_as.empty()) store_same_as(self.node(), url, "");
    co_return;
  }
  std::vector<ClaimAddress> claims;
  for (const auto& hop : redirects.visited) {
    if (hop != fetch_url_of(*feed, url) && hop != url.text()) claims.push_back({url_of(hop)});
  }
  // A temporary redirect may lead somewhere new each time, so it claims nothing.
  claims.push_back({url_of(address), feed->leads_to == address ? url.text() : ""});
  Result<std::string> holder;
  for (const auto& claim : claims) {
    holder = co_await find_holder(self, url, claim);
    if (!holder || !holder->empty()) break;
  }
  if (holder) store_same_as(self.node(), url, *holder);
}

}  // namespace serene
