#include "actors/node/node.hpp"

#include <spdlog/spdlog.h>

#include "actors/commands/known_tokens.hpp"
#include "actors/node/live.hpp"
#include "actors/node/noted_address.hpp"
#include "actors/node/tls_system.hpp"
#include "net/etcd/etcd.hpp"
#include "net/fetch/address_guard.hpp"
#include "net/fetch/curl_transport.hpp"
#include "sandbox/pool.hpp"
#include "storage/rocks_disk.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr Duration longest_handover = 25s;
constexpr Duration longest_last_request = 2s;

// Each peer is dialled on a thread of its own, so that a silent one delays no other.
class TlsDialer : public Dialer {
 public:
  explicit TlsDialer(TlsSystem& system) : system_{system} {}

  void dial(const NodeSettings& peer, std::function<void(Result<RpcServerActor>)> done) override {
    const std::scoped_lock lock{mutex_};
    attempts_[peer.name] =
        std::jthread{[this, address = peer.address.value(), done = std::move(done)] {
          done(system_.connect(address));
        }};
  }

 private:
  TlsSystem& system_;
  std::mutex mutex_;
  std::map<std::string, std::jthread> attempts_;
};

void require_source_addresses(const NodeSettings& node) {
  for (const auto& address : {node.bind, node.on_demand_bind, node.ipv6_bind}) {
    if (address.empty() || machine_has_address(address)) continue;
    // The address may only be late in coming up, so a service manager should try again.
    throw Failure{
        ErrorCode::unavailable,
        fmt::format("node {} is to leave from {}, which is not an address of this machine; "
                    "where NAT supplies the published address, set `bind`",
                    node.name, address)};
  }
}

// The default node keeps its data one folder deeper than `data` says, so the two are easily mixed
// up.
void refuse_misplaced_store(const NodeSettings& node) {
  const auto holds_store = [](const std::filesystem::path& folder) {
    std::error_code ignored;
    return exists(folder / "CURRENT", ignored);
  };
  for (const auto& folder : {node.data, store_folder(store_folder(node.data))}) {
    if (!holds_store(folder) || holds_store(store_folder(node.data))) continue;
    throw Failure{ErrorCode::bad_config,
                  fmt::format("node {} would start empty in {}, though {} holds a store; to use "
                              "that, list the node with data = {} and no SERENEBOT_NODE_DATA",
                              node.name, store_folder(node.data).string(), folder.string(),
                              in_quotes(folder.parent_path().string()))};
  }
}

// Half of the budget is for responses, and half for parsing and writing them.
FetchSettings with_half_the_memory(FetchSettings settings) {
  settings.memory_budget /= 2;
  return settings;
}

// Everything that can be refused is refused before the store is created.
TlsIdentity checked_identity(const Settings& settings, const NodeSettings& node) {
  require_source_addresses(node);
  refuse_misplaced_store(node);
  auto identity = node_identity(settings.secrets, node.name);
  if (!load_key_ring(settings.secrets) && settings.nodes.size() == 1) {
    throw Failure{ErrorCode::bad_config,
                  key_ring_file(settings.secrets).string() + " is missing; run `serenebot init`"};
  }
  for (const auto& listener : {node.listen, node.api, node.public_pages}) {
    if (listener) TlsSystem::require_free(*listener);
  }
  return identity;
}

}  // namespace

// In this order, each part outlives those that call into it.
struct Node::Parts {
  Parts(const Settings& settings, const NodeSettings& node)
      : system{checked_identity(settings, node)},
        transport{make_curl_transport(with_half_the_memory(settings.fetch))},
        parser{make_parser_pool(settings.fetch.memory_budget / 2, settings.fetch.sandbox_required)},
        coordinator{settings.etcd.endpoints.empty() ? nullptr
                                                    : make_etcd_coordinator(settings.etcd)},
        disk{open_rocks_disk(store_folder(node.data))},
        actors{system.actors(),
               settings,
               node.name,
               {.clock = clock,
                .transport = *transport,
                .parser = *parser,
                .disk = *disk,
                .load_keys = [secrets = settings.secrets] { return load_key_ring(secrets); },
                .save_keys = std::bind_front(save_key_ring, settings.secrets),
                .incarnation = random_id(),
                .coordinator = coordinator.get(),
                .dialer = &dialer,
                .boot = clock.boot()}} {}
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  ~Parts() { halt_and_wait(actors); }

  SystemClock clock;
  TlsSystem system;
  std::unique_ptr<Transport> transport;
  std::unique_ptr<Parser> parser;
  std::unique_ptr<Coordinator> coordinator;
  std::unique_ptr<Disk> disk;
  TlsDialer dialer{system};
  NodeActors actors;
  std::optional<Descriptor> address_note;
};

Node::Node(const Settings& settings, const std::string& name)
    : parts_{std::make_unique<Parts>(settings, node_named(settings, name))} {
  value_or_throw(await(parts_->actors, Hello{}));
  const auto& own = node_named(settings, name);
  const auto address = parts_->system.publish(parts_->actors.rpc_server(), own.listen.value());
  if (!own.address) parts_->address_note.emplace(note_address(own, address));
}

Node::~Node() {
  auto& node = parts_->actors.node();
  if (node.clustered()) {
    if (fatal_error()) return;
    const auto drained = await(parts_->actors, Drain{.leaving = true}, longest_handover);
    if (!drained) spdlog::warn("handover_incomplete error={}", in_quotes(drained.error().message));
    return;
  }
  // A response that is nearly here is worth storing, or it would be asked for again.
  const auto shards = all_shards();
  for (const Shard shard : shards) node.ownership.set_phase(shard, Ownership::Phase::winding_down);
  const auto busy = [&](Shard shard) { return node.ownership.busy(shard); };
  const auto deadline = node.now() + longest_last_request;
  for (bool was_busy = true; was_busy && node.now() < deadline; std::this_thread::sleep_for(50ms)) {
    was_busy = std::ranges::any_of(shards, busy);
  }
}

Result<std::string> Node::execute(const Command& command) {
  // Every request over HTTP asks this, and waking an actor would cost more than the rest of a 304.
  if (command.name == FindToken::command) {
    return attempt([&] {
      return encode(find_token(parts_->actors.node(), decode<FindToken>(command.request)));
    });
  }
  return for_client(await(parts_->actors, RunCommand{command}));
}

const Settings& Node::settings() const {
  return parts_->actors.node().settings();
}

bool Node::is_ready() const {
  return !parts_->actors.node().trouble();
}

bool Node::must_restart() const {
  return parts_->clock.was_set() && !parts_->actors.node().clustered();
}

Result<HttpResponse> Node::key_directory() {
  return await(parts_->actors, GetKeyDirectory{});
}

std::optional<Error> Node::fatal_error() const {
  return parts_->actors.node().health.fatal_error();
}

}  // namespace serene
