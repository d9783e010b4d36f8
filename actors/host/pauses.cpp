#include "actors/host/pauses.hpp"

#include "actors/host/host_name.hpp"

namespace serene {

Pauses pauses_of(const Store& store, Shard shard) {
  Pauses pauses;
  store.scan(key_of(shard, Table::pause), [&](std::string_view key, std::string_view value) {
    pauses.emplace(name_in(key), decode<Time>(value));
    return true;
  });
  return pauses;
}

Pauses by_host(const Pauses& pauses, const Settings& settings, Time now) {
  Pauses hosts;
  for (const auto& [name, until] : pauses) {
    if (until <= now) continue;
    auto& longest = hosts[host_of(settings, name)];
    longest = std::max(longest, until);
  }
  return hosts;
}

Result<bool> replace_pauses(Store& store, Shard shard, const Pauses& pauses) {
  Change change{shard};
  for (const auto& [host, until] : pauses_of(store, shard)) change.erase(Table::pause, host);
  for (const auto& [host, until] : pauses) {
    if (shard_of(host) == shard) change.put(Table::pause, host, until);
  }
  return change.batch.empty() ? true : store.write(std::move(change));
}

}  // namespace serene
