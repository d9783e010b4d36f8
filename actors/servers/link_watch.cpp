#include "actors/servers/link_watch.hpp"

#include "actors/servers/sites.hpp"

namespace serene {
namespace {

// Four hosts that were reachable, or eight that have never been tried.
constexpr unsigned enough_weight = 8;
// A node that has handed its shards over makes no request that could end the outage.
constexpr Duration longest_unconfirmed = 2min;

// Hosts that have never answered may all be dead, and must not keep the node unready.
constexpr Duration longest_on_untried_hosts = 5min;

}  // namespace

bool LinkWatch::judge(const DoubtLink& failure, Time latest_contact, Time now) {
  review(latest_contact, now);
  // A connection shows that an outage was over, so only a later one can explain its timeout.
  if (failure.connected_at) return *failure.connected_at <= dead_from_;
  if (failure.began <= latest_contact) return failure.began <= dead_until_;
  latest_failure_ = now;
  const auto site = site_of(failure.host);
  const bool is_first_reachable =
      failure.witness == Witness::was_reachable && weight_ == sites_.size();
  if (failure.witness != Witness::none && (weight_ < enough_weight || is_first_reachable) &&
      !addresses_.contains(failure.address) && !sites_.contains(site)) {
    addresses_.insert(failure.address);
    sites_.insert(site);
    weight_ += failure.witness == Witness::was_reachable ? 2 : 1;
    latest_witness_ = now;
  }
  if (weight_ >= enough_weight) {
    dead_from_ = latest_contact;
    dead_until_ = end_of_time;
  }
  return failure.began <= dead_until_;
}

void LinkWatch::review(Time latest_contact, Time now) {
  const bool had_contact = std::exchange(silent_since_, latest_contact) != latest_contact;
  const bool were_all_untried = weight_ == sites_.size();
  const bool is_over =
      had_contact || (were_all_untried && now > latest_witness_ + longest_on_untried_hosts);
  if (is_over) {
    addresses_.clear();
    sites_.clear();
    weight_ = 0;
  }
  if (is_dead() && (is_over || now > latest_failure_ + longest_unconfirmed)) dead_until_ = now;
}

}  // namespace serene
