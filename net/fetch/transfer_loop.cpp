#include "net/fetch/transfer_loop.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "net/fetch/route_choice.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// Permission and deadlines are reviewed this often, and room in the budget while some wait for it.
constexpr Duration review_period = 125ms;
constexpr Duration budget_review_period = 20ms;
// With the longest timeout added, this is still within the life of the request's signature.
constexpr Duration longest_budget_wait = 30s;
// How long an unwanted body may take before keeping its connection is not worth it.
constexpr Duration longest_discard = 1s;
constexpr std::size_t starts_per_turn = 32;
// Of each kind, connected and resumable, in all loops together.
constexpr std::size_t most_sessions = 4096;

int on_timer(CURLM* /*multi*/, long milliseconds, void* timer) {
  *static_cast<Instant*>(timer) =
      milliseconds < 0 ? Instant::max() : steady_now() + Duration{milliseconds};
  return 0;
}

}  // namespace

TransferLoop::TransferLoop(const FetchSettings& settings, SharedByLoops& shared)
    : trust_{shared.trust},
      budget_{shared.budget},
      routes_{shared.routes},
      guard_{settings.allow_networks},
      resolver_{poller_, settings.name_servers},
      multi_{curl_multi_init()},
      sessions_{most_sessions / shared.loops} {
  if (!multi_) throw Failure{ErrorCode::unavailable, "cannot start libcurl"};
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, &poller_);
  curl_multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, &curl_timer_);
}

void TransferLoop::add(Order order) {
  const auto now = steady_now();
  const auto id = budget_.new_id();
  const auto deadline = now + order.request.timeout;
  transfers_.emplace(id, Transfer{.id = id,
                                  .request = std::move(order.request),
                                  .done = std::move(order.done),
                                  .resolved = std::move(order.resolved),
                                  .waiting_since = now,
                                  .deadline = deadline});
  queued_.push_back(id);
}

void TransferLoop::turn() {
  start_queued();
  if (curl_timer_ <= steady_now()) {
    curl_timer_ = Instant::max();
    drive_curl(CURL_SOCKET_TIMEOUT, 0);
  }
  for (const auto& event : poller_.wait(time_to_sleep())) {
    if (event.owner == Poller::Owner::resolver) {
      resolver_.handle(event);
    } else {
      drive_curl(event.socket,
                 (event.readable ? CURL_CSELECT_IN : 0) | (event.writable ? CURL_CSELECT_OUT : 0));
    }
  }
  read_again();
  const auto now = steady_now();
  sessions_.close_idle_connections(now);
  if (now < next_review_) return;
  next_review_ = now + review_period;
  resolver_.review(now);
  routes_.review(now);
  publish_outage();
  // A review may erase its own transfer, but no other.
  for (auto next = transfers_.begin(); next != transfers_.end();) review((next++)->second, now);
}

std::optional<Duration> TransferLoop::time_to_sleep() const {
  if (!have_read_.empty() || (!queued_.empty() && budget_.has_room())) return 0ms;
  auto until = std::min(curl_timer_, sessions_.next_closing());
  if (!transfers_.empty() || resolver_.busy() || outage()) until = std::min(until, next_review_);
  if (until == Instant::max()) return std::nullopt;
  return std::max(0ms, std::chrono::ceil<Duration>(until - steady_now()));
}

void TransferLoop::start_queued() {
  for (std::size_t count = 0; count < starts_per_turn && !queued_.empty(); ++count) {
    auto* transfer = find(queued_.front());
    if (transfer != nullptr && !budget_.has_room()) return;
    queued_.pop_front();
    if (transfer == nullptr) continue;
    stop_waiting(*transfer, steady_now());
    if (transfer->request.permitted && !transfer->request.permitted()) {
      finish(*transfer, fail(permission_ended()));
      continue;
    }
    // A copy, since the answer may end the transfer.
    const auto& address = transfer->request.address;
    const auto host = address ? address->text() : transfer->request.url.host();
    const auto source = IpAddress::parse(transfer->request.bind);
    const int usual_family = routes_.family_for(source, steady_now());
    const int family = transfer->request.ipv6_bind.empty() ? usual_family : AF_UNSPEC;
    resolver_.resolve(host, family, transfer->deadline,
                      [this, id = transfer->id](const auto& found) { connect(id, found); });
  }
}

void TransferLoop::connect(Id id, const Result<std::vector<IpAddress>>& addresses) {
  auto* transfer = find(id);
  if (transfer == nullptr) return;
  auto route = addresses.and_then(
      [&](const auto& found) { return choose_route(transfer->request, found, guard_); });
  if (!route) return finish(*transfer, fail(route.error()));
  if (const auto resolved = std::move(transfer->resolved)) {
    transfers_.erase(id);
    return resolved(std::move(route->destinations));
  }

  const auto now = steady_now();
  transfer->session = sessions_.take(transfer->request, now);
  transfer->exchange = std::make_unique<Exchange>(
      transfer->request, std::move(*route), transfer->session.get(), trust_,
      std::chrono::ceil<Duration>(transfer->deadline - now),
      [this, transfer](std::size_t bytes) { return reserve(*transfer, bytes); },
      [this, id] { have_read_.insert(id); });
  curl_easy_setopt(transfer->exchange->handle(), CURLOPT_PRIVATE, transfer);
  if (const auto& host = transfer->request.url.host(); http1_only_.find(host, now) != nullptr) {
    http1_only_.put(host, {}, now);
    transfer->exchange->use_http1();
  }
  if (const auto code = curl_multi_add_handle(multi_.get(), transfer->exchange->handle())) {
    finish(*transfer, fail(ErrorCode::unavailable, curl_multi_strerror(code)));
  }
}

int TransferLoop::on_socket(CURL* easy, curl_socket_t socket, int wanted, void* poller,
                            void* /*assigned*/) {
  void* transfer = nullptr;
  if (wanted != CURL_POLL_REMOVE) curl_easy_getinfo(easy, CURLINFO_PRIVATE, &transfer);
  if (transfer != nullptr) static_cast<Transfer*>(transfer)->socket = socket;
  static_cast<Poller*>(poller)->watch(socket, Poller::Owner::curl,
                                      wanted == CURL_POLL_IN || wanted == CURL_POLL_INOUT,
                                      wanted == CURL_POLL_OUT || wanted == CURL_POLL_INOUT);
  return 0;
}

// Over HTTP/2, libcurl 7.88 may hold back what did not fit its buffer until the socket is readable
// again. After the end of a response it never is.
void TransferLoop::read_again() {
  for (const auto id : std::exchange(have_read_, {})) {
    const auto* const transfer = find(id);
    if (transfer != nullptr && !transfer->waiting_since)
      drive_curl(transfer->socket, CURL_CSELECT_IN);
  }
}

void TransferLoop::drive_curl(curl_socket_t socket, int events) {
  int count = 0;
  curl_multi_socket_action(multi_.get(), socket, events, &count);
  while (const auto* message = curl_multi_info_read(multi_.get(), &count)) {
    void* transfer = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
    conclude(*static_cast<Transfer*>(transfer), message->data.result);
  }
  pause_those_over_budget();
}

bool TransferLoop::reserve(Transfer& transfer, std::size_t bytes) {
  if (!budget_.take(transfer.id, transfer.held_bytes, bytes)) return false;
  transfer.held_bytes += bytes;
  // Paused from within its callback, libcurl would go on decompressing into a buffer of its own.
  if (!budget_.may_read(transfer.id, transfer.held_bytes)) over_budget_.push_back(transfer.id);
  return true;
}

void TransferLoop::pause_those_over_budget() {
  for (const auto id : std::exchange(over_budget_, {})) {
    auto* transfer = find(id);
    if (transfer == nullptr || transfer->waiting_since) continue;
    transfer->waiting_since = steady_now();
    transfer->was_paused = true;
    next_review_ = std::min(next_review_, *transfer->waiting_since + budget_review_period);
    curl_easy_pause(transfer->exchange->handle(), CURLPAUSE_RECV);
  }
}

void TransferLoop::review(Transfer& transfer, Instant now) {
  auto& exchange = transfer.exchange;
  if (transfer.request.permitted && !transfer.request.permitted()) {
    finish(transfer, fail(permission_ended()));
  } else if (transfer.waiting_since) {
    next_review_ = now + budget_review_period;
    if (exchange && budget_.may_read(transfer.id, transfer.held_bytes)) {
      stop_waiting(transfer, now);
      curl_easy_pause(exchange->handle(), CURLPAUSE_CONT);
      have_read_.insert(transfer.id);
    } else if (transfer.waited + (now - *transfer.waiting_since) > longest_budget_wait) {
      // One that never started has only waited for others, and nothing is wrong with its feed.
      finish(transfer, fail(exchange ? ErrorCode::out_of_memory : ErrorCode::unavailable,
                            out_of_budget().message));
    }
  } else if (now < transfer.deadline) {
    if (exchange && exchange->has_enough()) {
      transfer.deadline = std::min(transfer.deadline, now + longest_discard);
    }
  } else if (exchange) {  // the resolver keeps the time of a lookup
    conclude(transfer, CURLE_OPERATION_TIMEDOUT);
  }
}

void TransferLoop::stop_waiting(Transfer& transfer, Instant now) {
  const auto wait = std::chrono::ceil<Duration>(now - *transfer.waiting_since);
  transfer.waiting_since.reset();
  transfer.waited += wait;
  transfer.deadline += wait;
}

void TransferLoop::conclude(Transfer& transfer, CURLcode code) {
  auto result = transfer.exchange->outcome(code);
  // A server may well hang up on a client that has stopped reading.
  if (!result && transfer.was_paused && result.error().code == ErrorCode::connect) {
    result = fail(out_of_budget());
  }
  if (!result && result.error().code == ErrorCode::connect &&
      transfer.exchange->broke_http2(code)) {
    http1_only_.put(transfer.request.url.host(), {}, steady_now());
  }
  if (!result && !transfer.exchange->has_sent()) {
    // The loss of a node's second family holds back the hosts that need it, and no others.
    const auto& route = transfer.exchange->route();
    const bool is_second =
        !transfer.request.ipv6_bind.empty() && route.source && !route.source->is_v4();
    const auto fault =
        is_second ? Routes{}.diagnose(route, steady_now()) : routes_.diagnose(route, steady_now());
    if (fault) result = fail(ErrorCode::unavailable, *fault);
    if (transfer.request.on_reach && transfer.exchange->was_refused(code))
      transfer.request.on_reach(Reach::refused);
  }
  finish(transfer, std::move(result));
}

void TransferLoop::finish(Transfer& transfer, Result<HttpResponse> result) {
  if (!result && is_our_fault(result.error().code)) {
    publish_outage();
    log_own_fault(transfer, result.error());
  }
  if (transfer.exchange) {
    curl_multi_remove_handle(multi_.get(), transfer.exchange->handle());
    transfer.exchange.reset();
  }
  if (result) {
    sessions_.give_back(transfer.request, std::move(transfer.session), steady_now());
    if (!result->body.empty()) result->budget_share = budget_.share_for(result->body.size());
  }
  budget_.end_transfer(transfer.id, transfer.held_bytes);
  // The connection is closed or idle before anyone hears that the exchange is over (R1).
  const auto done = std::move(transfer.done);
  transfers_.erase(Id{transfer.id});
  done(std::move(result));
}

void TransferLoop::publish_outage() {
  const std::scoped_lock lock{outage_mutex_};
  outage_ = routes_.outage();
  if (!outage_) outage_ = resolver_.outage();
}

std::optional<std::string> TransferLoop::outage() const {
  const std::scoped_lock lock{outage_mutex_};
  return outage_;
}

// No feed is blamed for this node's own faults, so only the log tells of them. They come in floods.
void TransferLoop::log_own_fault(const Transfer& transfer, const Error& fault) {
  const auto& permitted = transfer.request.permitted;
  if ((permitted && !permitted()) || !own_fault_log_.allows()) return;
  spdlog::error("cannot_fetch error={}", in_quotes(fault.message));
}

void TransferLoop::fail_all(const Error& error) {
  while (!transfers_.empty()) finish(transfers_.begin()->second, fail(error));
}

TransferLoop::Transfer* TransferLoop::find(Id id) {
  const auto found = transfers_.find(id);
  return found == transfers_.end() ? nullptr : &found->second;
}

}  // namespace serene
