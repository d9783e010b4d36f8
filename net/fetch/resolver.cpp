#include "net/fetch/resolver.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <memory>

#include "net/fetch/routes.hpp"
#include "util/bytes.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// c-ares doubles its wait each round. From version 1.32 it starts from as little as 250 ms once a
// server has proved quick. So it gets rounds enough to outlast our patience, which ends a lookup.
constexpr int first_wait_ms = 1500;
constexpr int rounds = 7;
constexpr Duration patience = 10s;
// Thousands of answers may arrive together on one socket.
constexpr int receive_buffer_bytes = 4'000'000;
// Enough for the third server to answer when two are dead.
constexpr Duration probe_timeout = 4s;
constexpr Duration pause_between_probes = 1s;

void on_socket(void* poller, ares_socket_t socket, int read, int write) {
  static_cast<Poller*>(poller)->watch(socket, Poller::Owner::resolver, read != 0, write != 0);
}

std::filesystem::file_time_type time_of_resolv_conf() {
  std::error_code missing;
  return std::filesystem::last_write_time("/etc/resolv.conf", missing);
}

std::string cache_key(const std::string& host, int family) {
  return fmt::format("{} {}", family, host);
}

tl::unexpected<Error> cannot_resolve(const std::string& host, std::string_view cause) {
  return fail(ErrorCode::dns, fmt::format("cannot resolve {}: {}", host, cause));
}

std::string_view lack_of_address(int family) {
  if (family == AF_UNSPEC) return "it has no address";
  return family == AF_INET ? "it has no IPv4 address" : "it has no IPv6 address";
}

}  // namespace

Resolver::Resolver(Poller& poller, const std::vector<std::string>& name_servers)
    : poller_{poller}, name_servers_{fmt::format("{}", fmt::join(name_servers, ","))} {
  [[maybe_unused]] static const int once = ares_library_init(ARES_LIB_INIT_ALL);
  open_channel();
}

void Resolver::open_channel() {
  const auto configured_at = time_of_resolv_conf();
  std::string file_then_dns = "fb";
  ares_options options{};
  options.flags = ARES_FLAG_NOALIASES;
  options.timeout = first_wait_ms;
  options.tries = rounds;
  options.ndomains = 0;  // no search list: a publisher's name must not become one of ours
  options.lookups = file_then_dns.data();
  options.socket_receive_buffer_size = receive_buffer_bytes;
  options.sock_state_cb = on_socket;
  options.sock_state_cb_data = &poller_;
  int given = ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_DOMAINS |
              ARES_OPT_LOOKUPS | ARES_OPT_SOCK_RCVBUF | ARES_OPT_SOCK_STATE_CB;
#ifdef ARES_OPT_QUERY_CACHE
  // Its cache has no bound and keeps missing names too. A longest life of zero turns it off.
  given |= ARES_OPT_QUERY_CACHE;
#endif
  ares_channel channel = nullptr;
  const int status = ares_init_options(&channel, &options, given);
  if (status != ARES_SUCCESS) {
    throw Failure{ErrorCode::unavailable,
                  fmt::format("cannot start the resolver: {}", ares_strerror(status))};
  }
  channel_.reset(channel);
  configured_at_ = configured_at;
  if (!name_servers_.empty() &&
      ares_set_servers_ports_csv(channel, name_servers_.c_str()) != ARES_SUCCESS) {
    throw Failure{ErrorCode::bad_config,
                  "name_servers must each be ADDRESS or ADDRESS:PORT: " + printable(name_servers_)};
  }
}

// c-ares reads resolv.conf only when a channel is opened.
void Resolver::follow_configuration(Instant now) {
  if (!name_servers_.empty() || now < next_look_at_configuration_) return;
  next_look_at_configuration_ = now + 1s;
  if (time_of_resolv_conf() == configured_at_ || lack_of_sockets()) return;
  const auto reopened = attempt([this] {
    open_channel();
    return Nothing{};
  });
  if (!reopened) return;
  for (const Id id : ids_of([](const Lookup& each) { return !each.failure; })) ask(id);
}

void Resolver::resolve(const std::string& host, int family, Instant deadline, Done done) {
  if (const auto literal = IpAddress::parse(without_brackets(host))) {
    done(std::vector{*literal});
    return;
  }
  const auto now = steady_now();
  const auto key = cache_key(host, family);
  if (auto known = answers_.take(key, now); known && now < known->expires) {
    answers_.put(key, *known, now);
    done(std::move(known->addresses));
    return;
  }
  follow_configuration(now);
  lookups_[++last_id_] = {host, family, deadline, std::move(done)};
  ask(last_id_);
}

void Resolver::ask(Id id) {
  const auto found = lookups_.find(id);
  if (found == lookups_.end()) return;
  found->second.asked_at = steady_now();
  // Sorting would open a socket for each address, and libcurl races the two families anyway.
  const ares_addrinfo_hints hints{
      .ai_flags = ARES_AI_NOSORT, .ai_family = found->second.family, .ai_socktype = SOCK_STREAM};
  const auto host = found->second.host;  // a copy: the answer may end the lookup
  ares_getaddrinfo(channel_.get(), host.c_str(), nullptr, &hints, on_answer, new Query{*this, id});
}

void Resolver::on_answer(void* query, int status, int timeouts, ares_addrinfo* found) {
  const std::unique_ptr<Query> asked{static_cast<Query*>(query)};
  const Owned<ares_addrinfo, ares_freeaddrinfo> answer{found};
  if (status != ARES_EDESTRUCTION)
    asked->resolver.note_answer(asked->id, status, timeouts > 0, found);
}

void Resolver::note_answer(Id id, int status, bool late, const ares_addrinfo* found) {
  if (!lookups_.contains(id) || status == ARES_ETIMEOUT) return;
  constexpr std::array clear_answers{ARES_SUCCESS, ARES_ENODATA, ARES_ENOTFOUND, ARES_EBADNAME};
  if (std::ranges::count(clear_answers, status) == 0)
    return note_failure(id, ares_strerror(status));
  const auto lookup = std::move(lookups_.extract(id).mapped());
  if (id == probe_id_) {
    outage_.reset();
    conclude_probe(late ? Probe::answered_late : Probe::answered);
  } else if (found != nullptr && found->nodes != nullptr) {
    lookup.done(remember(lookup, *found));
  } else {
    const bool exists = status == ARES_SUCCESS || status == ARES_ENODATA;
    lookup.done(cannot_resolve(lookup.host,
                               exists ? lack_of_address(lookup.family) : ares_strerror(status)));
  }
}

void Resolver::note_failure(Id id, std::string failure) {
  if (id != probe_id_) {
    auto& lookup = lookups_.at(id);
    lookup.failure = std::move(failure);
    last_failed_host_ = lookup.host;
    return;
  }
  lookups_.erase(id);
  // c-ares reports a socket that it could not open as a server that refused.
  outage_ = lack_of_sockets().value_or("this node's name servers do not answer: " + failure);
  next_probe_ = steady_now() + pause_between_probes;
  conclude_probe(Probe::failed);
}

// During an outage every second probe is for a name that has failed, since a name server may know
// that one and still refuse those that we make up.
void Resolver::probe(Instant now) {
  // A cache can deny any name in a reserved domain by itself, but has to ask about one in .com.
  auto name = fmt::format("probe-{:x}.com", stable_hash(random_bytes(8)));
  if (outage_ && ++probes_ % 2 == 0) name = last_failed_host_;
  probe_id_ = ++last_id_;
  lookups_[probe_id_] = {.host = std::move(name), .deadline = now + probe_timeout};
  ask(probe_id_);
}

void Resolver::conclude_probe(Probe outcome) {
  for (const Id id : ids_of([](const Lookup& each) { return each.failure.has_value(); })) {
    auto& waiting = lookups_.at(id);
    // Our name server may have come back only since the lookup failed.
    if (outcome != Probe::failed && steady_now() < waiting.deadline &&
        !std::exchange(waiting.repeated, true)) {
      waiting.failure.reset();
      ask(id);
      continue;
    }
    const auto lookup = std::move(lookups_.extract(id).mapped());
    // A late answer shows that our name servers lose queries, so one failure proves nothing.
    const bool theirs =
        outcome == Probe::answered || (outcome == Probe::answered_late && lookup.repeated);
    lookup.done(theirs ? cannot_resolve(lookup.host, *lookup.failure)
                       : fail(ErrorCode::unavailable,
                              outage_.value_or("this node's name servers are losing queries")));
  }
}

std::vector<Resolver::Id> Resolver::ids_of(const std::function<bool(const Lookup&)>& wanted) const {
  std::vector<Id> ids;
  for (const auto& [id, lookup] : lookups_) {
    if (wanted(lookup)) ids.push_back(id);
  }
  return ids;
}

std::vector<IpAddress> Resolver::remember(const Lookup& lookup, const ares_addrinfo& found) {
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
  if (ttl > 0) {
    answers_.put(cache_key(lookup.host, lookup.family),
                 {addresses, now + std::chrono::seconds{ttl}}, now);
  }
  return addresses;
}

void Resolver::handle(const Poller::Event& event) {
  ares_process_fd(channel_.get(), event.readable ? event.socket : ARES_SOCKET_BAD,
                  event.writable ? event.socket : ARES_SOCKET_BAD);
}

void Resolver::review(Instant now) {
  if (!busy()) return;
  follow_configuration(now);
  ares_process_fd(channel_.get(), ARES_SOCKET_BAD, ARES_SOCKET_BAD);
  const auto is_overdue = [&](const Lookup& each) {
    return !each.failure && now >= std::min(each.deadline, each.asked_at + patience);
  };
  for (const Id id : ids_of(is_overdue)) {
    if (lookups_.contains(id)) note_failure(id, "no answer within the time limit");
  }
  const bool awaited = std::ranges::any_of(
      lookups_, [](const auto& each) { return each.second.failure.has_value(); });
  if (!lookups_.contains(probe_id_) && (awaited || outage_) && now >= next_probe_) probe(now);
}

}  // namespace serene
