#include "actors/servers/allowance.hpp"

#include <algorithm>

namespace serene {
namespace {

// A server may note a request a little later than it was sent.
constexpr Duration longest_arrival = 80ms;
constexpr Duration longest_slowed_spacing = 4s;

// Less than the rate calls for, so that the requests are spread but a late timer costs none.
Duration spacing_for(Share share, unsigned slowing) {
  const Duration usual = 750ms / share.rate;
  if (slowing == 0) return usual;
  return std::min<Duration>(std::max(usual, 1ms) * (1 << 2 * slowing), longest_slowed_spacing);
}

}  // namespace

Share share_of(const Settings& settings, const std::string& node) {
  const auto nodes = static_cast<std::uint32_t>(settings.nodes.size());
  const auto before = static_cast<std::uint32_t>(
      std::ranges::count_if(settings.nodes, [&](const auto& each) { return each.name < node; }));
  const auto part_of = [&](std::uint32_t whole) {
    return std::max(whole / nodes + (before < whole % nodes ? 1 : 0), 1U);
  };
  return {part_of(settings.fetch.address_connections), part_of(settings.fetch.address_rate)};
}

Time Allowance::next_start(Share share, unsigned slowing) const {
  // With fewer still, one customer that stalls would hold up all the others.
  const auto connections = slowing == 0 ? share.connections : (share.connections + 1) / 2;
  if (open_ >= std::min(connections, share.rate)) return end_of_time;
  const auto counted = open_ + counted_until_.size();
  if (counted < share.rate) return paced_until_;
  return std::max(paced_until_, *std::next(counted_until_.begin(),
                                           static_cast<std::ptrdiff_t>(counted - share.rate)));
}

void Allowance::note_start(Share share, unsigned slowing, Time now) {
  ++open_;
  counted_until_.erase(counted_until_.begin(), counted_until_.upper_bound(now));
  const auto spacing = spacing_for(share, slowing);
  paced_until_ = (now < paced_until_ + spacing ? paced_until_ : now) + spacing;
}

// It has arrived by the time that it is answered. Times are rounded down, hence one more.
void Allowance::note_end(Time sent_at, Time now) {
  --open_;
  counted_until_.insert(std::min(sent_at + longest_arrival, now) + 1s + 1ms);
}

bool Allowance::is_unused(Time now) const {
  return open_ == 0 && paced_until_ <= now &&
         (counted_until_.empty() || *counted_until_.rbegin() <= now);
}

}  // namespace serene
