#include "actors/host/controls.hpp"

#include "actors/host/host_name.hpp"

namespace serene {

HostControls load_controls(const Store& store, const std::string& host) {
  return {store.read<Time>(shard_of(host), Table::pause, host).value_or(Time{}),
          store.read<Duration>(shard_of(host), Table::gap, host)};
}

const std::string& all_hosts_of(Shard shard) {
  thread_local std::vector<std::string> names;
  if (names.size() != shard_count) names.assign(shard_count, "");
  for (unsigned number = 0; names[shard].empty(); ++number) {
    if (auto name = "*" + std::to_string(number); shard_of(name) == shard) names[shard] = name;
  }
  return names[shard];
}

HostControls controls_in_force(const Store& store, const std::string& host) {
  auto controls = load_controls(store, host);
  const auto shard = shard_of(host);
  if (const auto until = store.read<Time>(shard, Table::pause, all_hosts_of(shard)))
    controls.paused_until = std::max(controls.paused_until, *until);
  return controls;
}

void save_controls(Change& change, const std::string& host, const HostControls& controls) {
  const auto& [until, gap] = controls;
  until == Time{} ? change.erase(Table::pause, host) : change.put(Table::pause, host, until);
  gap ? change.put(Table::gap, host, *gap) : change.erase(Table::gap, host);
}

std::string reason_for_pause(const Store& store, const std::string& host, const HostRecord& record,
                             Time now) {
  // The pause that ends last is the one whose end is shown.
  const auto until = controls_in_force(store, host).paused_until;
  if (std::max(until, record.paused_until) <= now) return "";
  if (record.paused_until > until) return record.pause_reason;
  const bool is_own = !stands_for_all(host) && load_controls(store, host).paused_until == until;
  return is_own ? "an operator paused it" : "an operator paused every host";
}

ControlsByHost controls_in(const Store& store, Shard shard) {
  ControlsByHost hosts;
  store.scan(key_of(shard, Table::pause), [&](std::string_view key, std::string_view value) {
    hosts[std::string{name_in(key)}].paused_until = decode<Time>(value);
    return true;
  });
  store.scan(key_of(shard, Table::gap), [&](std::string_view key, std::string_view value) {
    hosts[std::string{name_in(key)}].gap = decode<Duration>(value);
    return true;
  });
  return hosts;
}

ControlsByHost by_host(const ControlsByHost& controls, const Settings& settings) {
  ControlsByHost hosts;
  for (const auto& [name, each] : controls) {
    if (each.empty()) continue;
    auto& strictest = hosts[host_of(settings, name)];
    strictest = {std::max(strictest.paused_until, each.paused_until),
                 std::max(strictest.gap, each.gap)};
  }
  return hosts;
}

Result<bool> replace_controls(Store& store, Shard shard, const ControlsByHost& controls) {
  Change change{shard};
  for (const auto& [host, each] : controls_in(store, shard)) save_controls(change, host, {});
  for (const auto& [host, each] : controls) {
    if (shard_of(host) == shard) save_controls(change, host, each);
  }
  return change.batch.empty() ? true : store.write(std::move(change));
}

}  // namespace serene
