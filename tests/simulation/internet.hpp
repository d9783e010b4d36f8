#pragma once

#include <list>
#include <memory>

#include "net/fetch/transport.hpp"
#include "tests/simulation/publishers.hpp"

namespace serene::simulation {

// Carries requests to the publishers, and logs each as its publisher saw it.
class Internet {
 public:
  Internet(World& world, Publishers& publishers) : world_{world}, publishers_{publishers} {}

  std::unique_ptr<Transport> transport_for(Process& process);
  void send(Process& process, HttpRequest request, Transport::Done done);
  // Closes the connections of a process that has died.
  void hang_up(const Process& process);

  // Called for each request: between the node's last check and the send, with how long the answer
  // will take. This is how faults find the worst moments.
  std::function<void(std::size_t node, const Url& url, Duration takes)> before_send;

 private:
  struct Exchange;
  using Shared = std::shared_ptr<Exchange>;

  void arrive(const Shared& exchange);
  void watch(const Shared& exchange);
  void answer(const Shared& exchange);
  void abandon(const Shared& exchange, ErrorCode why);
  void close(const Shared& exchange);

  World& world_;
  Publishers& publishers_;
  std::list<Shared> open_;
};

}  // namespace serene::simulation
