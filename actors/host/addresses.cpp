#include "actors/host/addresses.hpp"

#include <algorithm>

#include "formats/http/headers.hpp"

namespace serene {
namespace {

constexpr std::size_t most_of_a_family = 3;
constexpr Duration time_before_next_address = 3s;

}  // namespace

std::vector<IpAddress> addresses_to_try(std::vector<IpAddress> found,
                                        const std::string& last_used) {
  const auto known = IpAddress::parse(last_used);
  std::ranges::stable_sort(
      found, {}, [&](const IpAddress& each) { return std::pair{each != known, !each.is_v4()}; });
  std::size_t v4 = 0;
  std::size_t v6 = 0;
  std::erase_if(
      found, [&](const IpAddress& each) { return ++(each.is_v4() ? v4 : v6) > most_of_a_family; });
  return found;
}

void direct(HttpRequest& request, const IpAddress& address, bool is_last,
            const std::shared_ptr<ServerTurn>& turn, std::function<Time()> now) {
  request.address = address;
  request.connect_timeout = is_last ? promised::connect_time : time_before_next_address;
  request.on_reach = [turn, now = std::move(now)](Reach reach) {
    turn->sent = reach == Reach::sent;
    turn->contacts->latest = turn->reached_at = now();
  };
}

bool failed_to_connect(const Result<HttpResponse>& outcome, const ServerTurn& turn) {
  return !outcome && !turn.sent &&
         (outcome.error().code == ErrorCode::connect || outcome.error().code == ErrorCode::timeout);
}

Load load_shown_by(const Fetch& fetch, const Result<HttpResponse>& outcome,
                   const ServerTurn& turn) {
  if (!outcome)
    return turn.sent && outcome.error().code == ErrorCode::timeout ? Load::heavy : Load::unknown;
  // A challenge is one customer's choice, and robots.txt is often served by a cache.
  if (is_bot_challenge(*outcome)) return Load::unknown;
  if (!is_throttling(outcome->status))
    return fetch.for_robots || outcome->status >= 500 ? Load::unknown : Load::bearable;
  const bool asks_to_wait = outcome->status == 429 || !outcome->header("Retry-After").empty();
  // A page that is throttled stops no polls (R4).
  return asks_to_wait && fetch.resource() != Resource::page ? Load::refused : Load::heavy;
}

}  // namespace serene
