#include "tests/net/loopback.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <fstream>
#include <sstream>

#include "util/ip_address.hpp"

namespace serene::loopback {
namespace {

sockaddr_in local_address(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

sockaddr* generic(sockaddr_in& address) {
  return reinterpret_cast<sockaddr*>(&address);
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(10ms);
  }
  return true;
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Failure& failure) {
    return failure.what();
  }
  return "nothing was thrown";
}

std::string read_file(const std::filesystem::path& file) {
  std::ostringstream content;
  content << std::ifstream{file}.rdbuf();
  return content.str();
}

void write_file(const std::filesystem::path& file, std::string_view content) {
  std::ofstream{file} << content;
}

ScratchFolder::ScratchFolder() {
  auto name = (std::filesystem::temp_directory_path() / "serenebot-net-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error{system_message()};
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Descriptor bound_socket(int type) {
  Descriptor bound{socket(AF_INET, type | SOCK_CLOEXEC, 0)};
  auto address = local_address(0);
  if (bind(bound.get(), generic(address), sizeof address) != 0) {
    throw std::runtime_error{system_message()};
  }
  return bound;
}

Descriptor listening_socket() {
  auto listener = bound_socket(SOCK_STREAM);
  listen(listener.get(), SOMAXCONN);
  return listener;
}

std::uint16_t port_of(const Descriptor& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), generic(address), &size);
  return ntohs(address.sin_port);
}

std::uint16_t free_port() {
  return port_of(bound_socket(SOCK_STREAM));
}

Descriptor connect_to(std::uint16_t port) {
  Descriptor client{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  auto address = local_address(port);
  if (connect(client.get(), generic(address), sizeof address) != 0) return Descriptor{-1};
  return client;
}

std::string Peer::read_head() const {
  std::string head;
  while (!head.ends_with("\r\n\r\n")) {
    char next = 0;
    if (recv(socket_, &next, 1, 0) != 1) return {};
    head += next;
  }
  return head;
}

std::string Peer::read_until_closed() const {
  std::string bytes;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = recv(socket_, buffer.data(), buffer.size(), 0)) > 0;) {
    bytes.append(buffer.data(), count);
  }
  return bytes;
}

bool Peer::send(std::string_view bytes) const {
  return ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

std::string Peer::remote_address() const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getpeername(socket_, generic(address), &size);
  return IpAddress::of(*generic(address)).text();
}

ScriptedServer::ScriptedServer(std::function<void(const Peer&)> script)
    : script_{std::move(script)}, acceptor_{[this] { accept_all(); }} {}

ScriptedServer::~ScriptedServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
}

std::string ScriptedServer::url(const std::string& host) const {
  return "http://" + host + ":" + std::to_string(port()) + "/";
}

void ScriptedServer::accept_all() {
  std::vector<Descriptor> sockets;
  std::vector<std::jthread> scripts;
  for (int next = 0; (next = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    ++connections_;
    sockets.emplace_back(next);
    scripts.emplace_back([this, next] {
      script_(Peer{next});
      shutdown(next, SHUT_RDWR);
    });
  }
  for (const auto& socket : sockets) shutdown(socket.get(), SHUT_RDWR);
}

NameServer::NameServer() : socket_{bound_socket(SOCK_DGRAM)} {
  thread_ = std::thread{[this] {
    std::array<char, 512> query{};
    sockaddr_in asker{};
    socklen_t size = sizeof asker;
    for (ssize_t count = 0; (count = recvfrom(socket_.get(), query.data(), query.size(), 0,
                                              generic(asker), &size)) > 0;) {
      const auto reply = answer({query.data(), static_cast<std::size_t>(count)});
      if (reply.empty()) continue;
      sendto(socket_.get(), reply.data(), reply.size(), 0, generic(asker), size);
    }
  }};
}

NameServer::~NameServer() {
  shutdown(socket_.get(), SHUT_RDWR);
  thread_.join();
}

void NameServer::set(const std::string& name, std::vector<std::string> addresses,
                     std::uint8_t ttl) {
  const std::lock_guard lock{mutex_};
  records_[name] = {std::move(addresses), ttl};
}

std::string NameServer::address() const {
  return "127.0.0.1:" + std::to_string(port_of(socket_));
}

// RFC 1035 section 4.1.
std::string NameServer::answer(std::string_view query) {
  using namespace std::string_literals;
  std::string name;
  std::size_t at = 12;
  while (const std::size_t length = static_cast<unsigned char>(query[at++])) {
    name.append(name.empty() ? "" : ".").append(query.substr(at, length));
    at += length;
  }
  if (query[at + 1] == 28) ++ipv6_queries;
  if (name == "stalled.test" || health == Health::silent) return {};
  if (name == "slow.test") {
    if (!slow_name_ready_) slow_name_ready_ = std::chrono::steady_clock::now() + 5s;
    std::this_thread::sleep_until(*slow_name_ready_);
  }

  const std::lock_guard lock{mutex_};
  const auto record = records_.find(name);
  std::string reply{query.substr(0, at + 4)};
  reply[2] = '\x81';                                      // a response
  reply[3] = record == records_.end() ? '\x83' : '\x80';  // no such name, or no error
  if (name == "broken.test" || health == Health::failing) {
    reply[3] = '\x82';  // SERVFAIL
    return reply;
  }
  const bool wants_ipv4 = query[at + 1] == 1;
  if (record == records_.end()) {
    ++reply[9];  // the zone's SOA, which lets a cache keep the denial for 200 s
    return reply + "\0\0\6\0\1\0\0\0\xc8\0\x16"s + std::string(21, '\0') + "\xc8";
  }
  if (!wants_ipv4) return reply;
  for (const auto& text : record->second.addresses) {
    ++reply[7];  // the count of answers
    const auto bytes = IpAddress::parse(text)->bytes;
    reply += "\xc0\x0c\0\1\0\1\0\0\0"s + static_cast<char>(record->second.ttl) + "\0\4"s;
    reply.append(bytes.end() - 4, bytes.end());
  }
  return reply;
}

Process::Process(std::vector<std::string> command, const std::filesystem::path& log) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (auto& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const Descriptor output{open(log.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)};
  id_ = fork();
  if (id_ < 0) throw std::runtime_error{system_message()};
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(output.get(), STDOUT_FILENO);
  dup2(output.get(), STDERR_FILENO);
  execvp(arguments[0], arguments.data());
  _exit(127);
}

Process::~Process() {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

}  // namespace serene::loopback
