#pragma once

#include <memory>

#include "messages/command.hpp"
#include "tests/simulation/internet.hpp"
#include "tests/simulation/machine.hpp"
#include "tests/support/text_commands.hpp"

namespace serene::simulation {

class ReadinessLog;

// The code of a command's error, "no_answer", or "" for success.
inline std::string error_in(const std::optional<TextReply>& reply) {
  if (!reply) return "no_answer";
  return reply->error ? std::string{name_of(reply->error->code)} : "";
}

// Three machines, their etcd and the links between them: what can be done to them and asked of
// them.
class Cluster {
 public:
  enum class Death : std::uint8_t { killed, power_cut };

  Cluster(World& world, Internet& internet);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  Duration lease() const;
  std::string address(std::size_t node) const;
  const Process& process(std::size_t node) const;
  Machine& machine(std::size_t node);
  std::size_t shards_served(std::size_t node) const;
  // Any node, if none has the host.
  std::size_t owner_of(const std::string& host) const;
  std::string private_name(const std::string& url, const std::string& authorization) const;

  void start(std::size_t node);
  void crash(std::size_t node, Death death);
  // As SIGTERM does. Tells whether the shards were handed over in time.
  void stop(std::size_t node, const std::function<void(bool clean)>& stopped);
  // Makes one of its actors fail, and tells whether that one was doing a job.
  bool fail_actor(std::size_t node);
  void fail_standby(std::size_t node);
  void reset_connections(std::size_t node);
  // Of every disk and of etcd. Each replaces the one before.
  void take_backups();
  void restore_backup(std::size_t node);
  void restore_etcd();
  void empty_etcd();
  // As etcd does by mistake, after its leader has been frozen.
  void revoke_member_key(std::size_t node);
  void freeze(std::size_t node);
  void thaw(std::size_t node);
  Outages& outages(std::size_t node);
  // Cuts are counted, so that they may overlap: 1 makes one and -1 mends it.
  void cut_from_etcd(std::size_t node, int change);
  void fill_etcd(int change);
  void cut_between(std::size_t one, std::size_t other, int change);

  // These ask a node, and give nothing if it dies or stays silent.
  void execute(const TextCommand& command,
               const std::function<void(std::optional<TextReply>)>& then,
               std::optional<std::size_t> node = {});
  void send(const Command& command, std::size_t node,
            const std::function<void(std::optional<Result<std::string>>)>& then);
  // Rewrites every machine's configuration, and has the nodes read it.
  void reload();
  // Logs the key directory as each running node serves it.
  void fetch_directories();
  // After each step: logs the nodes' readiness, and checks their ownership.
  void watch(ReadinessLog& log) const;
  // Reads their stores, which must agree and must not hold the secret.
  void inspect(const std::string& secret) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace serene::simulation
