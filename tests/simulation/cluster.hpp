#pragma once

#include <memory>

#include "messages/command.hpp"
#include "tests/simulation/internet.hpp"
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
  Duration give_up_after() const;
  std::string address(std::size_t node) const;
  const Process& process(std::size_t node) const;

  void start(std::size_t node);
  void crash(std::size_t node, Death death);
  // As SIGTERM does. Tells whether the shards were handed over in time.
  void stop(std::size_t node, const std::function<void(bool clean)>& stopped);
  void wipe(std::size_t node);
  // Of every disk and of etcd. Each replaces the one before.
  void take_backups();
  void restore_backup(std::size_t node);
  void restore_etcd();
  // As etcd does by mistake, after its leader has been frozen.
  void revoke_member_key(std::size_t node);
  void freeze(std::size_t node);
  void thaw(std::size_t node);
  Outages& outages(std::size_t node);
  // Cuts are counted, so that they may overlap: 1 makes one and -1 mends it.
  void cut_from_etcd(std::size_t node, int change);
  void fill_etcd(int change);
  void cut_between(std::size_t one, std::size_t other, int change);

  // Asks any running node. Gives nothing if there is none, or if it dies or stays silent.
  void execute(const TextCommand& command,
               const std::function<void(std::optional<TextReply>)>& then);
  // Logs the key directory as each running node serves it.
  void fetch_directories();
  void note_readiness(ReadinessLog& log) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace serene::simulation
