#pragma once

#include <ares.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "net/fetch/expiring_cache.hpp"
#include "net/fetch/poller.hpp"
#include "util/error.hpp"
#include "util/ip_address.hpp"

namespace serene {

// Names to addresses by the hosts file and DNS, without blocking or threads.
//
// A publisher's broken DNS and a dead name server of ours look alike. So a lookup that gets no
// clear answer waits for a probe, which asks for a name that no cache can hold. The lookup fails
// with `dns` only if the probe is answered, and otherwise with `unavailable`.
class Resolver {
 public:
  using Done = std::function<void(Result<std::vector<IpAddress>>)>;

  // With no name servers given, uses those of resolv.conf, and follows changes to that file.
  Resolver(Poller& poller, const std::vector<std::string>& name_servers);

  // The family may be AF_UNSPEC. May call `done` before it returns, and never calls it once the
  // resolver is being destroyed.
  void resolve(const std::string& host, int family, Instant deadline, Done done);

  void handle(const Poller::Event& event);
  // Repeats queries, ends late ones and probes. Call it a few times a second while `busy`.
  void review(Instant now);
  bool busy() const { return !lookups_.empty() || outage_; }

  // Why no name can be resolved, from a failed probe until the next real answer.
  const std::optional<std::string>& outage() const { return outage_; }

 private:
  using Id = std::uint64_t;

  enum class Probe : std::uint8_t { answered, answered_late, failed };

  struct Answer {
    std::vector<IpAddress> addresses;
    Instant expires;
  };

  struct Lookup {
    std::string host;
    int family = AF_INET;
    Instant deadline;
    Done done;                           // null for the probe
    std::optional<std::string> failure;  // set while it waits for the probe
    bool repeated = false;
    Instant asked_at;
  };

  struct Query {
    Resolver& resolver;
    Id id;
  };

  void open_channel();
  void follow_configuration(Instant now);
  void ask(Id id);
  static void on_answer(void* query, int status, int timeouts, ares_addrinfo* found);
  void note_answer(Id id, int status, bool late, const ares_addrinfo* found);
  void note_failure(Id id, std::string failure);
  void probe(Instant now);
  void conclude_probe(Probe outcome);
  std::vector<Id> ids_of(const std::function<bool(const Lookup&)>& wanted) const;
  std::vector<IpAddress> remember(const Lookup& lookup, const ares_addrinfo& found);

  Poller& poller_;
  std::string name_servers_;
  std::filesystem::file_time_type configured_at_;
  Instant next_look_at_configuration_;
  ExpiringCache<Answer> answers_{4096, 5min};
  std::map<Id, Lookup> lookups_;
  Id last_id_ = 0;
  Id probe_id_ = 0;
  std::uint64_t probes_ = 0;
  Instant next_probe_;
  std::optional<std::string> outage_;
  std::string last_failed_host_;
  Owned<ares_channeldata, ares_destroy> channel_;
};

}  // namespace serene
