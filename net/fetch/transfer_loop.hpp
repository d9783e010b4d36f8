#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "model/settings.hpp"
#include "net/fetch/address_guard.hpp"
#include "net/fetch/byte_budget.hpp"
#include "net/fetch/exchange.hpp"
#include "net/fetch/poller.hpp"
#include "net/fetch/resolver.hpp"
#include "net/fetch/session_pool.hpp"
#include "util/log_throttle.hpp"

namespace serene {

// What all of a node's loops have in common.
struct SharedByLoops {
  std::size_t loops = 1;
  Trust trust;
  ByteBudget budget;
  Routes routes;
};

// What is asked of a loop. With `resolved` it only finds the addresses, and `done` gets any error.
struct Order {
  HttpRequest request;
  Transport::Done done;
  Transport::Resolved resolved;
};

// Takes each request through its stages: queued for room in the budget, resolving, exchanging.
// Only `wake` and `outage` may be called from another thread.
class TransferLoop {
 public:
  TransferLoop(const FetchSettings& settings, SharedByLoops& shared);

  void add(Order order);
  // Sleeps until there is something to do or `wake` is called, and does it.
  void turn();
  void wake() { poller_.wake(); }
  void fail_all(const Error& error);
  // What keeps this node from reaching any publisher, if anything does.
  std::optional<std::string> outage() const;

 private:
  using Id = ByteBudget::TransferId;

  struct Transfer {
    Id id = 0;
    HttpRequest request;
    Transport::Done done;
    Transport::Resolved resolved;
    Duration waited{};                     // for room in the budget, in waits that have ended
    std::optional<Instant> waiting_since;  // the publisher's time stands still meanwhile
    Instant deadline;
    std::size_t held_bytes = 0;
    bool was_paused = false;
    curl_socket_t socket = CURL_SOCKET_BAD;  // that libcurl last asked to have watched for it
    CurlShare session;
    std::unique_ptr<Exchange> exchange;
  };

  std::optional<Duration> time_to_sleep() const;
  void start_queued();
  void connect(Id id, const Result<std::vector<IpAddress>>& addresses);
  static int on_socket(CURL* easy, curl_socket_t socket, int wanted, void* poller, void* assigned);
  void drive_curl(curl_socket_t socket, int events);
  void read_again();
  bool reserve(Transfer& transfer, std::size_t bytes);
  void pause_those_over_budget();
  void review(Transfer& transfer, Instant now);
  void conclude(Transfer& transfer, CURLcode code);
  void finish(Transfer& transfer, Result<HttpResponse> result);
  void publish_outage();
  void log_own_fault(const Transfer& transfer, const Error& fault);
  Transfer* find(Id id);
  static void stop_waiting(Transfer& transfer, Instant now);

  Trust& trust_;
  ByteBudget& budget_;
  Routes& routes_;
  // The hosts that have broken HTTP/2. It outlasts the longest backoff.
  ExpiringCache<Nothing> http1_only_{65536, 7 * one_day};
  AddressGuard guard_;
  Poller poller_;
  Resolver resolver_;
  Instant curl_timer_ = Instant::max();
  Instant next_review_;
  LogThrottle own_fault_log_;
  CurlMulti multi_;
  SessionPool sessions_;
  std::map<Id, Transfer> transfers_;
  std::deque<Id> queued_;
  std::vector<Id> over_budget_;
  std::set<Id> have_read_;
  mutable std::mutex outage_mutex_;
  std::optional<std::string> outage_;  // guarded by outage_mutex_
};

}  // namespace serene
