#include "tests/simulation/internet.hpp"

#include <fmt/core.h>

#include "tests/audit/web.hpp"
#include "util/text.hpp"

namespace serene::simulation {
namespace {

constexpr Duration latency = 10ms;
constexpr Duration permission_checks = 250ms;
constexpr std::size_t piece_bytes = 16'384;
constexpr auto no_network = "the resolver or the route is dead";

// The names of the platform share one.
IpAddress address_of(const std::string& host) {
  const auto hash = host.ends_with(platform) ? 0 : stable_hash(host);
  return IpAddress::parse(fmt::format("2001:db8::{:x}:{:x}", hash >> 48U, hash & 0xFFFFU)).value();
}

class NodeTransport final : public Transport {
 public:
  NodeTransport(Internet& internet, Process& process) : internet_{internet}, process_{process} {}

  void resolve(HttpRequest request, Resolved done) override {
    process_.after(0ms, [this, host = request.url.host(), done = std::move(done)] {
      if (process_.outages().network) return done(fail(ErrorCode::unavailable, no_network));
      done(std::vector{address_of(host)});
    });
  }

  void send(HttpRequest request, Done done) override {
    // The real transport works on another thread, so never within the actor's turn.
    process_.after(0ms, [this, request = std::move(request), done = std::move(done)]() mutable {
      if (process_.outages().network) return done(fail(ErrorCode::unavailable, no_network));
      internet_.send(process_, std::move(request), std::move(done));
    });
  }

  std::optional<std::string> blocked_reason() const override {
    if (!process_.outages().network) return std::nullopt;
    return no_network;
  }

 private:
  Internet& internet_;
  Process& process_;
};

// Takes as much of the body as the request allows.
Result<HttpResponse> receive(const HttpRequest& request, const Answer& answer, std::size_t& taken) {
  if (answer.status == 0) return fail(ErrorCode::connect, "the connection was reset");
  HttpResponse response{.status = answer.status};
  for (const auto& [name, value] : answer.headers) response.headers.push_back({name, value});
  if (!response.successful()) return response;
  const auto wanted = std::string_view{answer.body}.substr(0, request.max_bytes);
  for (bool enough = false; !enough && taken < wanted.size();) {
    const auto piece = wanted.substr(taken, piece_bytes);
    taken += piece.size();
    enough = request.seen_enough && request.seen_enough(piece);
  }
  response.body = wanted.substr(0, taken);
  response.cut_short = taken < answer.body.size();
  if (response.cut_short && !request.cut_at_limit) return fail(ErrorCode::too_large, "too large");
  return response;
}

// The real transport too gives an attempt up when its permission ends.
void fail_to_connect(Process& process, Duration left, const std::function<bool()>& permitted,
                     const Transport::Done& done) {
  if (!permitted()) return done(fail(ErrorCode::unavailable, "not permitted"));
  if (left == 0ms) return done(fail(ErrorCode::timeout, "no connection in time"));
  const auto wait = std::min(permission_checks, left);
  process.after(wait, [=, &process] { fail_to_connect(process, left - wait, permitted, done); });
}

}  // namespace

struct Internet::Exchange {
  Process& process;
  HttpRequest request;
  Transport::Done done;
  Time deadline;
  Duration takes;
  audit::Request seen;
  Answer answer;
  bool closed = false;
};

std::unique_ptr<Transport> Internet::transport_for(Process& process) {
  return std::make_unique<NodeTransport>(*this, process);
}

void Internet::send(Process& process, HttpRequest request, Transport::Done done) {
  if (!request.permitted()) return done(fail(ErrorCode::unavailable, "not permitted"));
  if (process.outages().gateway)
    return fail_to_connect(process, request.connect_timeout, request.permitted, done);
  const auto deadline = world_.now() + request.timeout;
  const auto takes = world_.dice.between(20ms, world_.dice.percent(15) ? 9s : 400ms);
  const auto exchange = std::make_shared<Exchange>(
      Exchange{process, std::move(request), std::move(done), deadline, takes});
  before_send(process.node(), exchange->request.url, takes + 2 * latency);
  process.run([this, exchange] { world_.after(latency, [this, exchange] { arrive(exchange); }); });
}

void Internet::arrive(const Shared& exchange) {
  auto& seen = exchange->seen;
  seen = {
      .at = world_.stamp(), .from = exchange->request.bind, .url = exchange->request.url.text()};
  seen.to = exchange->request.address.value().text();
  seen.form = exchange->request.form;
  if (!seen.form.empty()) seen.method = "POST";
  for (const auto& [name, value] : exchange->request.headers) {
    seen.headers[audit::lower_case(name)] = value;
  }
  open_.push_back(exchange);
  if (!exchange->process.alive()) return hang_up(exchange->process);
  exchange->request.on_reach(Reach::sent);
  exchange->answer = publishers_.answer(seen);
  world_.after(exchange->answer.stalls ? 90s : exchange->takes,
               [this, exchange] { answer(exchange); });
  watch(exchange);
}

void Internet::watch(const Shared& exchange) {
  const auto wait = std::min(permission_checks, exchange->deadline - world_.now());
  exchange->process.after(wait, [this, exchange] {
    if (exchange->closed) return;
    if (!exchange->request.permitted()) return abandon(exchange, ErrorCode::unavailable);
    if (world_.now() >= exchange->deadline) return abandon(exchange, ErrorCode::timeout);
    watch(exchange);
  });
}

void Internet::answer(const Shared& exchange) {
  if (exchange->closed) return;
  auto& seen = exchange->seen;
  auto& given = exchange->answer;
  auto outcome = receive(exchange->request, given, seen.bytes);
  seen.status = given.status;
  seen.response_headers = std::move(given.headers);
  seen.feed = std::move(given.feed);
  if (!given.news_of.empty()) publishers_.on_news_served(given.news_of);
  seen.is_image = given.is_image;
  if (given.is_robots) seen.text = given.body;
  close(exchange);
  exchange->process.after(latency, [exchange, outcome = std::move(outcome)]() mutable {
    std::exchange(exchange->done, {})(std::move(outcome));
  });
}

void Internet::abandon(const Shared& exchange, ErrorCode why) {
  exchange->seen.hung_up = true;
  close(exchange);
  std::exchange(exchange->done, {})(fail(why, "the transfer was ended"));
}

void Internet::hang_up(const Process& process) {
  for (const auto& exchange : std::list{open_}) {
    if (&exchange->process != &process) continue;
    exchange->seen.hung_up = true;
    close(exchange);
  }
}

void Internet::close(const Shared& exchange) {
  exchange->closed = true;
  exchange->seen.end = world_.stamp();
  world_.log.requests.push_back(std::move(exchange->seen));
  open_.remove(exchange);
}

}  // namespace serene::simulation
