#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "util/error.hpp"
#include "util/handles.hpp"

// Servers and other props for the tests of net/, all on loopback.
namespace serene::loopback {

// Long enough that only a fault, and no amount of load, uses it up.
constexpr Duration timeout = 30s;

bool eventually(const std::function<bool()>& condition);
// The message of the Failure that the action throws.
std::string failure_of(const std::function<void()>& action);

std::string read_file(const std::filesystem::path& file);
void write_file(const std::filesystem::path& file, std::string_view content);

class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Bound to a free port of 127.0.0.1. Connections to it are refused.
Descriptor bound_socket(int type);
// Connections to it are accepted by the kernel, and then hear nothing.
Descriptor listening_socket();
std::uint16_t port_of(const Descriptor& socket);
std::uint16_t free_port();
// Not valid if nothing listens there.
Descriptor connect_to(std::uint16_t port);

// One end of a TCP connection.
class Peer {
 public:
  explicit Peer(int socket) : socket_{socket} {}

  // Up to and including the blank line; empty once the other end has closed.
  std::string read_head() const;
  std::string read_until_closed() const;
  // False once the other end has closed.
  bool send(std::string_view bytes) const;
  std::string remote_address() const;

 private:
  int socket_;
};

// Runs a script on each connection, so that it can break any rule of HTTP.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::function<void(const Peer&)> script);
  ~ScriptedServer();

  std::uint16_t port() const { return port_of(listener_); }
  std::string url(const std::string& host = "127.0.0.1") const;
  int connections() const { return connections_; }

 private:
  void accept_all();

  std::function<void(const Peer&)> script_;
  Descriptor listener_ = listening_socket();
  std::atomic<int> connections_{0};
  std::thread acceptor_;
};

// Answers A queries for the names that it was given. It never answers for "stalled.test", fails for
// "broken.test", and answers for "slow.test" only five seconds after it is first asked.
class NameServer {
 public:
  NameServer();
  ~NameServer();

  void set(const std::string& name, std::vector<std::string> addresses, std::uint8_t ttl = 0);
  std::string address() const;

  enum class Health : std::uint8_t { well, silent, failing };
  std::atomic<Health> health = Health::well;
  std::atomic<int> ipv6_queries = 0;

 private:
  struct Record {
    std::vector<std::string> addresses;
    std::uint8_t ttl = 0;
  };

  std::string answer(std::string_view query);

  Descriptor socket_;
  std::mutex mutex_;
  std::map<std::string, Record> records_;
  std::optional<std::chrono::steady_clock::time_point> slow_name_ready_;
  std::thread thread_;
};

// A program that dies with this object, or with the test.
class Process {
 public:
  Process(std::vector<std::string> command, const std::filesystem::path& log);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

 private:
  pid_t id_;
};

}  // namespace serene::loopback
