#include "actors/commands/call.hpp"
#include "actors/commands/known_tokens.hpp"
#include "actors/runtime/spawn.hpp"

namespace serene {
namespace {

// Takes a command for the whole cluster, on any node.
class CommandRouter : public TypedActor<CommandRouter, CommandRouterActor> {
 public:
  CommandRouter(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::command_router} {}

  Task<Result<EncodedReply>> on(RunCommand run) {
    return run_step(&CommandHandler::route, std::move(run.command), {*this});
  }

  std::string on(Hello /*hello*/) { return node().self.name; }

  void start() override { start_token_exchange(*this); }
};

// Does this node's part of a command.
class CommandExecutor : public TypedActor<CommandExecutor, CommandExecutorActor> {
 public:
  CommandExecutor(caf::actor_config& config, const std::shared_ptr<Context>& context)
      : TypedActor{config, context, Kind::command_executor} {}

  Task<Result<Served>> on(Serve serve) {
    std::vector<Shard> served;
    std::vector<Shard> declined;
    std::map<Shard, std::uint64_t> epochs;
    for (const Shard shard : serve.shards) {
      const auto epoch = node().store.open_epoch(shard);
      const bool serves = epoch && node().ownership.may_start(shard, now());
      (serves ? served : declined).push_back(shard);
      if (serves) epochs[shard] = *epoch;
    }
    if (served.empty() && !declined.empty()) co_return Served{{}, declined};
    auto reply =
        co_await run_step(&CommandHandler::serve, std::move(serve.command), {*this, served});
    if (!reply) co_return fail(reply.error());
    if (!epochs.empty()) {
      if (const auto safe = co_await until_safe(epochs); !safe) co_return fail(safe.error());
    }
    co_return Served{std::move(*reply), declined};
  }

 private:
  // Nothing is acknowledged or shown that a power cut or a takeover could still take back.
  Task<Result<Nothing>> until_safe(const std::map<Shard, std::uint64_t>& epochs) {
    if (!node().clustered()) co_return co_await synced();
    AwaitCopies copies;
    for (const auto& [shard, epoch] : epochs) {
      copies.versions[shard] = node().store.head(shard).version;
      if (copies.versions[shard].epoch != epoch)
        co_return fail(ErrorCode::out_of_reach, "the shard is moving between nodes");
    }
    // The two disks sync at the same time.
    auto copying = ask(std::move(copies));
    const auto here = co_await synced();
    const auto there = co_await copying;
    co_return here ? there : here;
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
