#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "util/error.hpp"

namespace serene {

// Each is reported by one actor.
enum class Problem : std::uint8_t {
  service_down,       // by the supervisor
  no_signing_keys,    // by the signer
  link_dead,          // by the servers actor
  log_held,           // by the janitor: who keeps it from making room
  etcd_out_of_reach,  // by the lease actor: its latest check failed
  not_admitted,       // the rest by the cluster actor
  etcd_read_only,
  shards_unserved,
  peer_cut_off,
};

// What is wrong with a node. Any thread may read it without asking an actor, so that /readyz and
// the check before a request never wait behind one that is busy.
class Health {
 public:
  // An empty text ends the problem.
  void report(Problem problem, std::string text) {
    const std::scoped_lock lock{mutex_};
    problems_[problem] = std::move(text);
    if (problems_[problem].empty()) problems_.erase(problem);
  }
  void clear(Problem problem) { report(problem, ""); }

  // The text of the first of these that the node has.
  std::optional<std::string> first_of(std::initializer_list<Problem> among) const {
    const std::scoped_lock lock{mutex_};
    for (const auto problem : among) {
      if (problems_.contains(problem)) return problems_.at(problem);
    }
    return std::nullopt;
  }
  std::optional<std::string> text_of(Problem problem) const { return first_of({problem}); }
  bool has(Problem problem) const {
    const std::scoped_lock lock{mutex_};
    return problems_.contains(problem);
  }

  void report_peers_in_reach(std::set<std::string> names) {
    const std::scoped_lock lock{mutex_};
    peers_in_reach_ = std::move(names);
  }
  std::set<std::string> peers_in_reach() const {
    const std::scoped_lock lock{mutex_};
    return peers_in_reach_;
  }

  // The node must not go on.
  void report_fatal(Error error) {
    const std::scoped_lock lock{mutex_};
    fatal_error_ = std::move(error);
  }
  std::optional<Error> fatal_error() const {
    const std::scoped_lock lock{mutex_};
    return fatal_error_;
  }

 private:
  mutable std::mutex mutex_;
  std::map<Problem, std::string> problems_;
  std::set<std::string> peers_in_reach_;
  std::optional<Error> fatal_error_;
};

}  // namespace serene
