#include "actors/host/controls.hpp"

#include "actors/host/host_name.hpp"

namespace serene {

HostControls load_controls(const Store& store, const std::string& host) {
  return {store.read<Time>(shard_of(host), Table::pause, host).value_or(Time{}),
          store.read<Duration>(shard_of(host), Table::gap, host)};
}

void save_controls(Change& change, const std::string& host, const HostControls& controls) {
  const auto& [until, gap] = controls;
  until == Time{} ? change.erase(Table::pause, host) : change.put(Table::pause, host, until);
  gap ? change.put(Table::gap, host, *gap) : change.erase(Table::gap, host);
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
