#include "actors/commands/call.hpp"
#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "messages/commands/addresses.hpp"

namespace serene {
namespace {

// Its holder renews it, and a failing feed is polled at least this often.
constexpr Duration claim_lifetime = 2 * promised::longest_retry_after;

ReplyTo<ClaimAddress> serve_claim(const Call<ClaimAddress>& call) {
  const auto& [address, claimant, lapsed] = call.request;
  auto& store = call.node().store;
  const auto claim = store.read<AddressClaim>(home_of(address), Table::address, address.text());
  auto holder = claim && claim->feed_url != lapsed ? claim->feed_url : "";
  // A feed that is failing, or that leads on itself, is no place to send another's readers.
  const auto there =
      holder.empty() && is_subscribed(store, address) ? load_feed(store, address) : std::nullopt;
  const bool is_usable = there && !there->last_error && there->same_as.empty() &&
                         (claimant.empty() || there->leads_to != claimant);
  if (holder.empty() && !there) holder = claimant;

  const auto now = call.self.now();
  Change change{home_of(address)};
  if (holder.empty()) {
    if (claim) change.erase(Table::address, address.text());
  } else if (holder == claimant && (!claim || claim->feed_url != holder ||
                                    claim->expires_at < now + claim_lifetime / 2)) {
    change.put(Table::address, address.text(), AddressClaim{now + claim_lifetime, holder});
  }
  if (!change.batch.empty()) value_or_throw(store.write(std::move(change)));
  return call.reply_with(is_usable ? address.text() : holder);
}

ReplyTo<ConfirmAddress> serve_confirm(const Call<ConfirmAddress>& call) {
  const auto feed = load_feed(call.node().store, call.request.feed);
  return call.reply_with(feed && !feed->entries_left_out && !feed->last_error &&
                         feed->same_as.empty() && feed->leads_to == call.request.address.text());
}

}  // namespace

CommandHandlers address_commands() {
  return {handler<ClaimAddress>(nullptr, serve_claim),
          handler<ConfirmAddress>(nullptr, serve_confirm)};
}

}  // namespace serene
