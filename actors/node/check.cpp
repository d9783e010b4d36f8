#include "actors/host/controls.hpp"
#include "actors/node/live.hpp"
#include "actors/node/node.hpp"
#include "actors/node/tls_system.hpp"
#include "actors/subscriptions/etcd_records.hpp"
#include "net/etcd/etcd.hpp"
#include "net/fetch/curl_transport.hpp"
#include "sandbox/pool.hpp"
#include "storage/memory_disk.hpp"
#include "storage/rocks_disk.hpp"

namespace serene {
namespace {

// From where they are kept for good, so that no node need be running.
ControlsByHost operators_controls(const Settings& settings) {
  if (!settings.etcd.endpoints.empty()) {
    std::promise<Result<std::vector<Coordinator::Row>>> rows;
    const auto etcd = make_etcd_coordinator(settings.etcd);
    etcd->read({etcd_records::controls_prefix(settings.etcd)},
               [&](auto read) { rows.set_value(std::move(read)); });
    return etcd_records::controls_in(
        settings.etcd, value_or_throw(rows.get_future().get().map_error([](Error error) {
          error.message = "cannot tell whether the host is paused: " + error.message;
          return error;
        })));
  }
  ControlsByHost controls;
  for (const auto& node : settings.nodes) {
    const auto disk = node.data.empty() ? nullptr : peek_at_rocks_disk(store_folder(node.data));
    if (!disk) continue;
    const Store store{*disk, random_id()};
    for (const Shard shard : all_shards()) controls.merge(controls_in(store, shard));
  }
  return controls;
}

KeyRing key_ring_for(const Settings& settings, Time now) {
  if (settings.secrets.empty()) return new_key_ring(now);
  if (auto ring = load_key_ring(settings.secrets)) return *ring;
  throw Failure{ErrorCode::bad_config,
                key_ring_file(settings.secrets).string() + " is missing; run `serenebot init`"};
}

}  // namespace

// The same actors as a node has, on a store in memory, leaving from any address.
Result<Checked> check_feed(Settings settings, const Url& url) {
  SystemClock clock;
  auto ring = key_ring_for(settings, clock.wall());
  const auto controls = by_host(operators_controls(settings), settings);
  settings.nodes = {{.name = "check"}};
  TlsSystem system{std::nullopt};
  const auto transport = make_curl_transport(settings.fetch);
  const auto parser =
      make_parser_pool(settings.fetch.memory_budget, settings.fetch.sandbox_required);
  MemoryDisk disk;
  NodeActors actors{system.actors(),
                    settings,
                    "check",
                    {.clock = clock,
                     .transport = *transport,
                     .parser = *parser,
                     .disk = disk,
                     .load_keys = [&ring] { return ring; }}};
  for (const Shard shard : all_shards())
    value_or_throw(replace_controls(actors.node().store, shard, controls));
  auto checked = await(actors, Check{url});
  halt_and_wait(actors);
  return checked;
}

}  // namespace serene
