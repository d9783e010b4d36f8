#include "actors/feed/same_feed.hpp"

#include "actors/feed/feed_view.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "base/private_name.hpp"
#include "messages/commands/addresses.hpp"

namespace serene {
namespace {

template <class C>
void ask_shard(Actor& self, Shard shard, const C& request, Then<typename C::Row> then) {
  self.ask_node(self.node().ownership.owner(shard), Serve{command_of(request), {shard}},
                self.node().environment.timing.reply,
                [then = std::move(then)](const Result<Served>& served) {
                  if (!served || !served->declined.empty())
                    return then(fail(ErrorCode::out_of_reach, "the shard is not served"));
                  then(typename C::Row{decode<ReplyTo<C>>(served->reply).rows.at(0)});
                });
}

// The other feed that holds the address, or "".
void find_holder(Actor& self, const Url& url, const ClaimAddress& claim,
                 const Then<std::string>& then) {
  ask_shard(
      self, home_of(claim.address), claim,
      [&self, url, claim, then](const Result<std::string>& holder) {
        if (holder == url.text()) return then(std::string{});
        if (!holder || holder->empty() || *holder == claim.address.text() || !claim.lapsed.empty())
          return then(holder);
        const auto other = url_of(*holder);
        ask_shard(self, home_of(other), ConfirmAddress{other, claim.address},
                  [&self, url, claim, then, other](const Result<bool>& confirmed) {
                    if (confirmed != false)
                      return then(confirmed.map([&](bool) { return other.text(); }));
                    find_holder(self, url, {claim.address, claim.claimant, other.text()}, then);
                  });
      });
}

void find_first_holder(Actor& self, const Url& url, std::vector<ClaimAddress> claims,
                       const Then<std::string>& then) {
  const auto first = std::move(claims.front());
  claims.erase(claims.begin());
  find_holder(self, url, first,
              [&self, url, claims = std::move(claims), then](const Result<std::string>& holder) {
                holder && holder->empty() && !claims.empty()
                    ? find_first_holder(self, url, claims, then)
                    : then(holder);
              });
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

void review_same_as(Actor& self, const Url& url, const RedirectChain& redirects,
                    std::function<void()> done) {
  const auto& address = redirects.url;
  const auto& store = self.node().store;
  const auto feed = is_private_name(url) ? std::nullopt : load_feed(store, url);
  if (!feed || feed->last_error) return done();
  // Nearly every feed is at its own address, which no other has claimed.
  if (address == url.text() && !store.read<AddressClaim>(home_of(url), Table::address, address)) {
    if (!feed->same_as.empty()) store_same_as(self.node(), url, "");
    return done();
  }
  std::vector<ClaimAddress> claims;
  for (const auto& hop : redirects.visited) {
    if (hop != fetch_url_of(*feed, url) && hop != url.text()) claims.push_back({url_of(hop)});
  }
  // A temporary redirect may lead somewhere new each time, so it claims nothing.
  claims.push_back({url_of(address), feed->leads_to == address ? url.text() : ""});
  find_first_holder(self, url, std::move(claims),
                    [&self, url, done = std::move(done)](const Result<std::string>& holder) {
                      if (holder) store_same_as(self.node(), url, *holder);
                      done();
                    });
}

}  // namespace serene
