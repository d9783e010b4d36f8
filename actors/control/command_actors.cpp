#include "actors/control/call.hpp"
#include "actors/control/spawn.hpp"
#include "messages/commands/tokens.hpp"

namespace serene {
namespace {

// Takes a command for the whole cluster, on any node.
class CommandRouter : public TypedActor<CommandRouter, CommandRouterActor> {
 public:
  CommandRouter(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::command_router} {}

  void on(const RunCommand& run, Respond<std::string> respond) {
    run_step(&CommandHandler::route, run.command, {*this, {}, std::move(respond)});
  }

  void on(Hello /*hello*/, const Respond<std::string>& respond) { respond(node().self.name); }

  void start() override {
    if (node().clustered() && node().self.api) read_tokens();
  }

 private:
  // So that they are current whenever etcd goes away.
  void read_tokens() {
    on(RunCommand{command_of(ListTokens{})}, [this](const auto& /*tokens*/) {
      after(node().environment.timing.reply, [this] { read_tokens(); });
    });
  }
};

// Does this node's part of a command.
class CommandExecutor : public TypedActor<CommandExecutor, CommandExecutorActor> {
 public:
  CommandExecutor(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::command_executor} {}

  void on(const Serve& serve, const Respond<Served>& respond) {
    std::vector<Shard> served;
    std::vector<Shard> declined;
    for (const Shard shard : serve.shards) {
      (node().ownership.may_start(shard, now()) ? served : declined).push_back(shard);
    }
    if (served.empty() && !declined.empty()) return respond(Served{{}, declined});

    const bool shows_the_store = !served.empty();
    const auto answer = [=, this](Result<std::string> reply) {
      if (!reply) return respond(fail(reply.error()));
      if (!shows_the_store) return respond(Served{std::move(*reply)});
      // Nothing is acknowledged or shown that a power cut could still take back.
      when_synced([=, part = std::make_shared<std::string>(std::move(*reply))](const auto& synced) {
        respond(synced.map([&](Nothing) { return Served{std::move(*part), declined}; }));
      });
    };
    run_step(&CommandHandler::serve, serve.command, {*this, std::move(served), answer});
  }
};

}  // namespace

CommandRouterActor spawn_command_router(const Spawner& spawner) {
  return spawner.spawn<CommandRouter>();
}

CommandExecutorActor spawn_command_executor(const Spawner& spawner) {
  return spawner.spawn<CommandExecutor>();
}

}  // namespace serene
