#include <spdlog/spdlog.h>

#include "actors/cluster/spawn.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

// Keeps a connection to every other node. When one drops, what was asked over it fails at once
// instead of at its timeout.
class Links : public TypedActor<Links, LinksActor> {
 public:
  Links(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::links} {
    set_down_handler([this](const caf::down_msg& down) {
      for (auto& [name, link] : links_) {
        if (link.door && link.door.address() == down.source) hang_up(name, "the connection ended");
      }
    });
  }

  void start() override {
    for (const auto& peer : node().settings.nodes) {
      if (peer.name != node().self.name) dial(peer.name);
    }
  }

  void on(const Relay& relay, const Respond<std::string>& respond) {
    const auto link = links_.find(relay.node);
    if (link == links_.end() || !link->second.greeted) return respond(out_of_reach(relay.node));
    carry(relay, respond);
  }

 private:
  struct Link {
    DoorActor door;
    bool greeted = false;
    std::map<std::uint64_t, Respond<std::string>> awaited;
    std::string last_problem;
  };

  static tl::unexpected<Error> out_of_reach(const std::string& name) {
    return fail(ErrorCode::out_of_reach,
                name.empty() ? "the shard has no owner yet" : "node " + name + " is out of reach");
  }

  void stop() override {
    links_.clear();
    publish_reachable();
  }

  void publish_reachable() const {
    std::set<std::string> names;
    for (const auto& [name, link] : links_) {
      if (link.greeted) names.insert(name);
    }
    node().reachable_peers.set(std::move(names));
  }

  void dial(const std::string& name) {
    node().world.dialer->dial(node_named(node().settings, name),
                              resuming<DoorActor>([this, name](const Result<DoorActor>& door) {
                                door ? greet(name, *door) : hang_up(name, door.error().message);
                              }));
  }

  void greet(const std::string& name, const DoorActor& door) {
    links_[name].door = door;
    monitor(door);
    carry({name, pack(Hello{}), node().world.timing.presence}, [this, name](const auto& bytes) {
      auto& link = links_[name];
      if (!link.door) return;
      const auto answer = bytes ? decode<Result<std::string>>(*bytes) : bytes;
      if (!answer) return hang_up(name, answer.error().message);
      if (*answer != name) return hang_up(name, "its address is answered by node " + *answer);
      link.greeted = true;
      link.last_problem.clear();
      spdlog::info("peer_in_reach node={}", in_quotes(name));
      publish_reachable();
    });
  }

  void hang_up(const std::string& name, const std::string& problem) {
    const auto ended = std::exchange(links_[name], {.last_problem = problem});
    if (ended.door) demonitor(ended.door.address());
    if (ended.last_problem != problem)
      spdlog::warn("peer_out_of_reach node={} reason={}", in_quotes(name), in_quotes(problem));
    publish_reachable();
    for (const auto& [ticket, respond] : ended.awaited) respond(out_of_reach(name));
    // Two nodes that dial each other at the same moment can both fail.
    const auto pace = node().world.timing.check_every;
    after(name < node().self.name ? pace : pace * 2 / 3, [this, name] { dial(name); });
  }

  void carry(const Relay& relay, const Respond<std::string>& respond) {
    auto& link = links_[relay.node];
    link.awaited.emplace(++last_ticket_, respond);
    const auto settle = [this, name = relay.node,
                         ticket = last_ticket_](Result<std::string> answer) {
      if (auto awaited = links_[name].awaited.extract(ticket)) awaited.mapped()(std::move(answer));
    };
    request(link.door, relay.patience, encode(relay.parcel))
        .then([settle](std::string& answer) { settle(std::move(answer)); },
              [settle, name = relay.node](const caf::error&) { settle(out_of_reach(name)); });
  }

  std::map<std::string, Link> links_;
  std::uint64_t last_ticket_ = 0;
};

}  // namespace

LinksActor spawn_links(const Nursery& nursery) {
  return nursery.spawn<Links>();
}

}  // namespace serene
