#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "actors/runtime/actor_stats.hpp"
#include "messages/requests.hpp"
#include "model/settings.hpp"
#include "net/fetch/transport.hpp"
#include "net/signing/key_ring.hpp"
#include "sandbox/parser.hpp"
#include "storage/disk.hpp"
#include "tests/support/virtual_time.hpp"

namespace serene {

class NodeActors;

// The real actors of one node, from start to crash. It keeps CAF out of the tests' own files.
class TestNode {
 public:
  template <class T>
  using Done = std::function<void(Result<T>)>;

  TestNode(VirtualTime& time, Transport& transport, Parser& parser, Disk& disk,
           std::optional<KeyRing>& keys, const Settings& settings);
  TestNode(const TestNode&) = delete;
  TestNode& operator=(const TestNode&) = delete;
  ~TestNode();

  void run(Command command, Done<std::string> done);
  void check(const std::string& url, Done<Checked> done);
  void key_directory(Done<HttpResponse> done);
  ActorStats& actor_stats();

 private:
  VirtualTime& time_;
  std::unique_ptr<NodeActors> actors_;
};

}  // namespace serene
