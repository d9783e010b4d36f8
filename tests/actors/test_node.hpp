#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "actors/runtime/census.hpp"
#include "messages/requests.hpp"
#include "messages/settings.hpp"
#include "net/key_ring.hpp"
#include "net/transport.hpp"
#include "storage/disk.hpp"
#include "tests/support/virtual_time.hpp"

namespace serene {

class Assembly;

// The real actors of one node, from start to crash. It keeps CAF out of the tests' own files.
class TestNode {
 public:
  template <class T>
  using Done = std::function<void(Result<T>)>;

  TestNode(VirtualTime& time, Transport& transport, Disk& disk, std::optional<KeyRing>& keys,
           const Settings& settings);
  TestNode(const TestNode&) = delete;
  TestNode& operator=(const TestNode&) = delete;
  ~TestNode();

  void run(Command command, Done<Reply> done);
  void check(const std::string& url, Done<Checked> done);
  void key_directory(Done<HttpResponse> done);
  Census& census();

 private:
  VirtualTime& time_;
  std::unique_ptr<Assembly> assembly_;
};

}  // namespace serene
