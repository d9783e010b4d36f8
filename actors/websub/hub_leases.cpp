#include "actors/websub/hub_leases.hpp"

#include <fmt/core.h>

#include "actors/host/host_name.hpp"
#include "formats/text/scan.hpp"
#include "util/bytes.hpp"

namespace serene {
namespace {

constexpr std::size_t secret_bytes = 16;

// The shard comes first, so that any node can tell where a callback belongs.
std::string new_token(Shard shard) {
  auto token = fmt::format("{:02x}", shard);
  for (const unsigned char byte : random_bytes(secret_bytes)) token += fmt::format("{:02x}", byte);
  return token;
}

}  // namespace

std::optional<Shard> shard_of_token(std::string_view token) {
  const auto shard = whole_number(token.substr(0, 2), 16);
  if (!shard || token.size() != 2 + 2 * secret_bytes) return std::nullopt;
  return static_cast<Shard>(*shard);
}

std::optional<HubLease> load_hub_lease(const Store& store, const std::string& token) {
  const auto shard = shard_of_token(token);
  return shard ? store.read<HubLease>(*shard, Table::hub_lease, token) : std::nullopt;
}

ScheduledJob job_for(const HubLease& lease, Shard shard, const std::string& token) {
  return {shard, JobKind::hub, url_of(lease.hub).host(), lease.next_at, token};
}

PushState begin_hub_lease(Change& change, const Url& feed, const std::string& hub,
                          const std::string& topic, Time now) {
  const auto token = new_token(change.shard);
  const HubLease lease{feed.text(), hub, topic, now};
  change.put(Table::hub_lease, token, lease);
  change.schedule(job_for(lease, change.shard, token));
  return {token, hub, topic, now};
}

void end_hub_lease(Change& change, const PushState& push) {
  if (push.token.empty()) return;
  // The time is past, and is never that of the lease's own job.
  change.schedule(
      job_for({.hub = push.hub, .next_at = push.chosen_at - 1ms}, change.shard, push.token));
}

}  // namespace serene
