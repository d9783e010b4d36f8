#include "tests/actors/test_node.hpp"

#include <spdlog/spdlog.h>

#include "actors/node/node_actors.hpp"

namespace serene {

TestNode::TestNode(VirtualTime& time, Transport& transport, Parser& parser, Disk& disk,
                   std::optional<KeyRing>& keys, const Settings& settings)
    : time_{time} {
  spdlog::set_level(spdlog::level::off);
  actors_ = std::make_unique<NodeActors>(
      time.system(), settings, settings.nodes.front().name,
      Environment{.clock = time,
                  .transport = transport,
                  .parser = parser,
                  .disk = disk,
                  .load_keys = [&keys] { return keys; },
                  .save_keys = [&keys](const KeyRing& ring) { keys = ring; },
                  .incarnation = 1});
  time.settle();
}

TestNode::~TestNode() {
  actors_.reset();
  time_.settle();
}

void TestNode::run(Command command, Done<std::string> done) {
  actors_->ask(RunCommand{std::move(command)}, std::move(done));
}

void TestNode::check(const std::string& url, Done<Checked> done) {
  actors_->ask(Check{Url::parse(url).value()}, std::move(done));
}

void TestNode::key_directory(Done<HttpResponse> done) {
  actors_->ask(GetKeyDirectory{}, std::move(done));
}

ActorStats& TestNode::actor_stats() {
  return actors_->node().actor_stats;
}

}  // namespace serene
