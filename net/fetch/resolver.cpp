#include "net/fetch/resolver.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <memory>

#include "base/text.hpp"

namespace serene {
namespace {

// c-ares doubles the wait each round: 1.5 s, 3 s and 6 s for a single server.
constexpr int first_wait_ms = 1500;
constexpr int rounds = 3;
// Thousands of answers may arrive together on one socket.
constexpr int receive_buffer_bytes = 4'000'000;

void on_socket(void* poller, ares_socket_t socket, int read, int write) {
  static_cast<Poller*>(poller)->watch(socket, Poller::Owner::resolver, read != 0, write != 0);
}

Error lookup_error(const std::string& host, int status) {
  // c-ares reports a socket that it could not open as a server that refused.
  if (const Descriptor probe{socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)}; !probe.valid()) {
    return {ErrorCode::unavailable, "this node cannot open a socket: " + system_message()};
  }
  const bool no_address = status == ARES_SUCCESS || status == ARES_ENODATA;
  return {ErrorCode::dns, fmt::format("cannot resolve {}: {}", host,
                                      no_address ? "it has no address" : ares_strerror(status))};
}

}  // namespace

struct Resolver::Lookup {
  Resolver& resolver;
  std::string host;
  Done done;
};

Resolver::Resolver(Poller& poller, const std::vector<std::string>& name_servers) {
  [[maybe_unused]] static const int once = ares_library_init(ARES_LIB_INIT_ALL);
  std::string file_then_dns = "fb";
  ares_options options{};
  options.flags = ARES_FLAG_NOALIASES;
  options.timeout = first_wait_ms;
  options.tries = rounds;
  options.ndomains = 0;  // no search list: a publisher's name must not become one of ours
  options.lookups = file_then_dns.data();
  options.socket_receive_buffer_size = receive_buffer_bytes;
  options.sock_state_cb = on_socket;
  options.sock_state_cb_data = &poller;
  ares_channel channel = nullptr;
  const int status =
      ares_init_options(&channel, &options,
                        ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_DOMAINS |
                            ARES_OPT_LOOKUPS | ARES_OPT_SOCK_RCVBUF | ARES_OPT_SOCK_STATE_CB);
  if (status != ARES_SUCCESS) {
    throw Failure{ErrorCode::unavailable,
                  fmt::format("cannot start the resolver: {}", ares_strerror(status))};
  }
  channel_.reset(channel);

  const auto servers = fmt::format("{}", fmt::join(name_servers, ","));
  if (!servers.empty() && ares_set_servers_ports_csv(channel, servers.c_str()) != ARES_SUCCESS) {
    throw Failure{ErrorCode::bad_config,
                  "name_servers must each be ADDRESS or ADDRESS:PORT: " + printable(servers)};
  }
}

void Resolver::resolve(const std::string& host, Done done) {
  if (const auto literal = IpAddress::parse(without_brackets(host))) {
    done(std::vector{*literal});
    return;
  }
  const auto now = steady_now();
  if (auto known = answers_.take(host, now); known && now < known->expires) {
    answers_.put(host, *known, now);
    done(std::move(known->addresses));
    return;
  }
  // Sorting would open a socket for each address, and libcurl races the two families anyway.
  const ares_addrinfo_hints hints{
      .ai_flags = ARES_AI_NOSORT, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  ++lookups_;
  ares_getaddrinfo(channel_.get(), host.c_str(), nullptr, &hints, on_answer,
                   new Lookup{*this, host, std::move(done)});
}

void Resolver::on_answer(void* lookup, int status, int /*timeouts*/, ares_addrinfo* found) {
  const std::unique_ptr<Lookup> asked{static_cast<Lookup*>(lookup)};
  const Owned<ares_addrinfo, ares_freeaddrinfo> answer{found};
  if (status == ARES_EDESTRUCTION) return;
  --asked->resolver.lookups_;
  if (status == ARES_SUCCESS && answer && answer->nodes != nullptr) {
    asked->done(asked->resolver.remember(asked->host, *answer));
  } else {
    asked->done(fail(lookup_error(asked->host, status)));
  }
}

std::vector<IpAddress> Resolver::remember(const std::string& host, const ares_addrinfo& found) {
  constexpr int longest_ttl = 300;
  int ttl = longest_ttl;
  std::vector<IpAddress> addresses;
  for (const auto* node = found.nodes; node != nullptr; node = node->ai_next) {
    addresses.push_back(IpAddress::of(*node->ai_addr));
    ttl = std::min(ttl, node->ai_ttl);
  }
  for (const auto* alias = found.cnames; alias != nullptr; alias = alias->next) {
    ttl = std::min(ttl, alias->ttl);
  }
  const auto now = steady_now();
  if (ttl > 0) answers_.put(host, {addresses, now + std::chrono::seconds{ttl}}, now);
  return addresses;
}

void Resolver::handle(const Poller::Event& event) {
  ares_process_fd(channel_.get(), event.readable ? event.socket : ARES_SOCKET_BAD,
                  event.writable ? event.socket : ARES_SOCKET_BAD);
}

void Resolver::check_timeouts() {
  if (busy()) ares_process_fd(channel_.get(), ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}

}  // namespace serene
