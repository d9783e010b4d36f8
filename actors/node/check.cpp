#include "actors/feed/subscriptions.hpp"
#include "actors/host/pauses.hpp"
#include "actors/node/live.hpp"
#include "actors/node/node.hpp"
#include "actors/node/tls_system.hpp"
#include "messages/json.hpp"
#include "net/etcd/etcd.hpp"
#include "net/fetch/curl_transport.hpp"
#include "storage/memory_disk.hpp"
#include "storage/rocks_disk.hpp"

namespace serene {
namespace {

// From where they are kept for good, so that no node need be running.
Pauses operators_pauses(const Settings& settings) {
  if (!settings.etcd.endpoints.empty()) {
    std::promise<Result<std::vector<Coordinator::Row>>> rows;
    const auto etcd = make_etcd_coordinator(settings.etcd);
    etcd->read({subscriptions::pauses_prefix(settings.etcd)},
               [&](auto read) { rows.set_value(std::move(read)); });
    return subscriptions::pauses_in(
        settings.etcd, value_or_throw(rows.get_future().get().map_error([](Error error) {
          error.message = "cannot tell whether the host is paused: " + error.message;
          return error;
        })));
  }
  Pauses pauses;
  for (const auto& node : settings.nodes) {
    const auto disk = node.data.empty() ? nullptr : peek_at_rocks_disk(store_folder(node.data));
    if (!disk) continue;
    const Store store{*disk, random_id()};
    for (const Shard shard : all_shards()) pauses.merge(pauses_of(store, shard));
  }
  return pauses;
}

KeyRing key_ring_for(const Settings& settings, Time now) {
  if (settings.secrets.empty()) return new_key_ring(now);
  if (auto ring = load_key_ring(settings.secrets)) return *ring;
  throw Failure{ErrorCode::bad_config,
                key_ring_file(settings.secrets).string() + " is missing; run `serenebot init`"};
}

// The same actors as a node has, on a store in memory, leaving from any address.
Result<Checked> fetch_once(Settings settings, const Url& url) {
  SystemClock clock;
  auto ring = key_ring_for(settings, clock.wall());
  const auto pauses = by_host(operators_pauses(settings), settings, clock.now());
  settings.nodes = {{.name = "check"}};
  TlsSystem system{std::nullopt};
  const auto transport = make_curl_transport(settings.fetch);
  MemoryDisk disk;
  NodeActors actors{system.actors(),
                    settings,
                    "check",
                    {.clock = clock, .transport = *transport, .disk = disk, .load_keys = [&ring] {
                       return ring;
                     }}};
  for (const Shard shard : all_shards())
    value_or_throw(replace_pauses(actors.node().store, shard, pauses));
  auto checked = await(actors, Check{url});
  halt_and_wait(actors);
  return checked;
}

// Nothing if the check did not get as far as robots.txt.
Json robots_decision(const Result<Checked>& checked) {
  if (checked) return "allowed";
  const auto code = checked.error().code;
  if (code == ErrorCode::host_paused || code == ErrorCode::blocked_address) return {};
  return code == ErrorCode::robots_disallowed ? "disallowed" : "allowed";
}

}  // namespace

Reply check_feed(const Settings& settings, const std::string& url) {
  const auto parsed = Url::from_pasted(url);
  if (!parsed) return {.error = parsed.error()};
  const auto checked = fetch_once(settings, *parsed);
  const auto feed = checked.value_or(Checked{});
  Reply reply;
  if (!checked) reply.error = checked.error();
  if (checked && feed.entries == 0)
    reply.error = Error{ErrorCode::not_a_feed, "the feed lists no entries"};
  reply.rows = {
      dump({{"url", parsed->text()},
            {"fit", !reply.error},
            {"verdict", reply.error ? "unfit: " + reply.error->message : "fit for the catalogue"},
            {"robots", robots_decision(checked)},
            {"format", or_null(feed.format)},
            {"title", or_null(feed.title)},
            {"entries", feed.entries},
            {"warnings", feed.warnings}})};
  return reply_of(reply);
}

}  // namespace serene
