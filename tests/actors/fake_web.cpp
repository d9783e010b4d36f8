#include "tests/actors/fake_web.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace serene {
namespace {

constexpr std::size_t piece_size = 16'384;
constexpr Duration permission_checked_every = 250ms;

Result<HttpResponse> deliver(const Answer& answer, const HttpRequest& request) {
  if (answer.takes > request.timeout) return fail(ErrorCode::timeout, "no answer in time");
  if (answer.error) return fail(*answer.error, "the connection failed");
  HttpResponse response{.status = answer.status, .headers = answer.headers};
  std::string_view rest = answer.body;
  while ((response.successful() || request.keeps_any_body) && !rest.empty() &&
         !response.cut_short) {
    const auto room = request.max_bytes - response.body.size();
    if (room == 0 && !request.cut_at_limit) return fail(ErrorCode::too_large, "too many bytes");
    const auto piece = rest.substr(0, std::min(piece_size, room));
    rest.remove_prefix(piece.size());
    response.body += piece;
    response.cut_short = room == 0 || (request.seen_enough && request.seen_enough(piece));
  }
  return response;
}

}  // namespace

Answer Answer::with(std::string name, std::string value) const {
  auto answer = *this;
  answer.headers.push_back({std::move(name), std::move(value)});
  return answer;
}

Answer Answer::taking(Duration duration) const {
  auto answer = *this;
  answer.takes = duration;
  return answer;
}

struct FakeWeb::Exchange {
  HttpRequest request;
  Done done;
  Visit& visit;
  Answer answer;
};

void FakeWeb::serve(const std::string& url, Answer answer) {
  serve_in_turn(url, {std::move(answer)});
}

void FakeWeb::serve_in_turn(const std::string& url, std::vector<Answer> answers) {
  by_url_[url] = std::move(answers);
}

void FakeWeb::serve_under(const std::string& prefix, Script script) {
  by_prefix_[prefix] = std::move(script);
}

void FakeWeb::serve_under(const std::string& prefix, const Answer& answer) {
  serve_under(prefix, [answer](const Visit&) { return answer; });
}

Visits FakeWeb::visits(std::string_view url) const {
  Visits found;
  std::ranges::copy_if(log_, std::back_inserter(found),
                       [&](const Visit& visit) { return visit.url == url; });
  return found;
}

Visits FakeWeb::visits_under(std::string_view prefix) const {
  Visits found;
  std::ranges::copy_if(log_, std::back_inserter(found),
                       [&](const Visit& visit) { return visit.url.starts_with(prefix); });
  return found;
}

void FakeWeb::resolve(HttpRequest request, Resolved done) {
  const auto [known, is_new] = addresses.try_emplace(request.url.host());
  if (is_new) known->second = {fmt::format("2001:db8::{:x}", addresses.size())};
  std::vector<IpAddress> found;
  for (const auto& address : known->second) found.push_back(IpAddress::parse(address).value());
  done(found);
}

void FakeWeb::send(HttpRequest request, Done done) {
  if (!request.permitted()) return done(fail(ErrorCode::unavailable, "permission ended"));
  if (link_is_dead || silent_addresses.contains(request.address.value().text())) {
    return time_.at(time_.now() + request.connect_timeout,
                    [done] { done(fail(ErrorCode::timeout, "no connection in time")); });
  }
  request.on_reach(Reach::sent);
  log_.push_back(
      {request.url.text(), request.url.host(), request.headers, request.bind, time_.now()});
  auto& visit = log_.back();
  visit.address = request.address->text();
  visit.form = request.form;
  visit.keeps_connection = request.keep_connection;
  proceed(std::make_shared<Exchange>(
      Exchange{std::move(request), std::move(done), visit, answer_for(visit)}));
}

Answer FakeWeb::answer_for(const Visit& visit) {
  if (const auto found = by_url_.find(visit.url); found != by_url_.end()) {
    auto& answers = found->second;
    auto answer = answers.front();
    if (answers.size() > 1) answers.erase(answers.begin());
    return answer;
  }
  for (const auto& [prefix, script] : by_prefix_) {
    if (visit.url.starts_with(prefix)) return script(visit);
  }
  return {.status = 404};
}

void FakeWeb::proceed(const std::shared_ptr<Exchange>& exchange) {
  auto& [request, done, visit, answer] = *exchange;
  const auto ends = visit.start + std::min(answer.takes, request.timeout);
  const bool permitted = request.permitted();
  if (permitted && time_.now() < ends) {
    return time_.at(std::min(ends, time_.now() + permission_checked_every),
                    [this, exchange] { proceed(exchange); });
  }
  auto outcome =
      permitted ? deliver(answer, request) : fail(ErrorCode::unavailable, "permission ended");
  visit.end = time_.now();
  if (outcome) {
    visit.status = outcome->status;
    visit.bytes_read = outcome->body.size();
  }
  std::exchange(done, {})(std::move(outcome));
}

std::vector<std::string> urls_of(const Visits& visits) {
  std::vector<std::string> urls;
  std::ranges::transform(visits, std::back_inserter(urls), &Visit::url);
  return urls;
}

std::vector<Duration> waits_between(const Visits& visits) {
  std::vector<Duration> waits;
  for (std::size_t index = 1; index < visits.size(); ++index) {
    waits.push_back(visits[index].start - visits[index - 1].end);
  }
  return waits;
}

}  // namespace serene
