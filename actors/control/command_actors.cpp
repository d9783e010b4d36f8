#include "actors/control/call.hpp"
#include "actors/control/known_tokens.hpp"
#include "actors/control/spawn.hpp"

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

  void start() override { start_token_exchange(*this); }
};

// Does this node's part of a command.
class CommandExecutor : public TypedActor<CommandExecutor, CommandExecutorActor> {
 public:
  CommandExecutor(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::command_executor} {}

  void on(const Serve& serve, const Respond<Served>& respond) {
    std::vector<Shard> served;
    std::vector<Shard> declined;
    std::map<Shard, std::uint64_t> epochs;
    for (const Shard shard : serve.shards) {
      const auto epoch = node().store.open_epoch(shard);
      const bool serves = epoch && node().ownership.may_start(shard, now());
      (serves ? served : declined).push_back(shard);
      if (serves) epochs[shard] = *epoch;
    }
    if (served.empty() && !declined.empty()) return respond(Served{{}, declined});

    const auto answer = [=, this](Result<std::string> reply) {
      if (!reply) return respond(fail(reply.error()));
      if (epochs.empty()) return respond(Served{std::move(*reply)});
      when_safe(epochs, [=, part = std::make_shared<std::string>(std::move(*reply))](
                            const Result<Nothing>& safe) {
        respond(safe.map([&](Nothing) { return Served{std::move(*part), declined}; }));
      });
    };
    run_step(&CommandHandler::serve, serve.command, {*this, std::move(served), answer});
  }

 private:
  // Nothing is acknowledged or shown that a power cut or a takeover could still take back.
  void when_safe(const std::map<Shard, std::uint64_t>& epochs, const Then<Nothing>& then) {
    if (!node().clustered()) return when_synced(then);
    AwaitCopies copies;
    for (const auto& [shard, epoch] : epochs) {
      copies.versions[shard] = node().store.head(shard).version;
      if (copies.versions[shard].epoch != epoch)
        return then(fail(ErrorCode::out_of_reach, "the shard is moving between nodes"));
    }
    // The two disks sync at the same time.
    const auto first = std::make_shared<std::optional<Result<Nothing>>>();
    const auto join = [first, then](const Result<Nothing>& outcome) {
      if (const auto other = std::exchange(*first, outcome)) then(*other ? outcome : *other);
    };
    ask(std::move(copies), join);
    when_synced(join);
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
