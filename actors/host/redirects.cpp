#include "actors/host/redirects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "actors/host/cookie_jar.hpp"
#include "actors/host/host_name.hpp"
#include "formats/http/headers.hpp"
#include "formats/http/validators.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr Duration wait_after_own_fault = 15s;

// A chain of redirects while it is followed. Only `redirects` outlasts a deferral.
struct Progress {
  RedirectChain redirects;
  CookieJar cookies;
  std::size_t before_new_cookie = 0;  // this many visited URLs may answer differently now
};

// Where a redirect leads, which is also added to the chain.
Result<Url> next_hop(Progress& progress, const Url& from, const HttpResponse& redirect,
                     std::size_t most_hops) {
  auto& redirects = progress.redirects;
  const auto location = trimmed(redirect.header("Location"));
  if (location.empty()) {
    return fail(ErrorCode::http_error, fmt::format("HTTP {} has no Location", redirect.status));
  }
  auto next = from.resolve(location);
  if (!next) return fail(next.error().code, "cannot follow the redirect: " + next.error().message);
  redirects.visited.push_back(std::exchange(redirects.url, next->text()));
  redirects.permanent &= redirect.status == 301 || redirect.status == 308;
  if (progress.cookies.take_from(redirect, from))
    progress.before_new_cookie = redirects.visited.size();
  if (std::ranges::count(std::span{redirects.visited}.subspan(progress.before_new_cookie),
                         redirects.url) > 0) {
    return fail(ErrorCode::redirect_loop, "the redirects lead back to " + redirects.url);
  }
  if (redirects.visited.size() > most_hops) {
    return fail(ErrorCode::redirect_loop, fmt::format("more than {} redirects", most_hops));
  }
  return next;
}

// An actor that fails drops this guard with its coroutines. Its queued request would
// otherwise be made for nobody, and then again for its successor.
std::shared_ptr<void> withdraw_when_dropped(Fetch& fetch) {
  if (!fetch.withdrawn) fetch.withdrawn = std::make_shared<std::atomic<bool>>(false);
  return {nullptr, [withdrawn = fetch.withdrawn](void*) { *withdrawn = true; }};
}

CapturedHop captured(const Fetch& fetch, const Result<Fetched>& fetched) {
  CapturedHop hop{fetch.url.text(), fetch.headers};
  if (fetched && !fetched->deferral) {
    hop.status = fetched->response.status;
    hop.headers = fetched->response.headers;
  }
  // R8: cookies are never stored.
  for (auto* headers : {&hop.request_headers, &hop.headers}) {
    for (auto& [name, value] : *headers) {
      if (lower_case(name).ends_with("cookie")) value.resize(value.find('=') + 1);
    }
  }
  return hop;
}

Headers headers_for(const Fetch& fetch, const Progress& progress, Time wall) {
  auto headers =
      conditions_of(fetch.validators, fetch.url.text(), progress.redirects.visited.empty(), wall);
  if (auto cookies = progress.cookies.header_for(fetch.url); !cookies.empty())
    headers.push_back({"Cookie", std::move(cookies)});
  if (!fetch.authorization.empty() && fetch.carries_secret())
    headers.push_back({"Authorization", fetch.authorization});
  return headers;
}

// As `next_hop`, but it lets no secret into an error or go to another origin.
Result<Url> follow(Progress& progress, const Fetch& fetch, const HttpResponse& redirect) {
  auto url = next_hop(progress, fetch.url, redirect, limits_of(fetch.resource()).redirects);
  if (!url && is_private_name(fetch.subject))
    url.error().message = "its redirects cannot be followed to an end";
  if (url && !fetch.secret.empty() && url->origin() != fetch.subject.origin() &&
      url->target().find(fetch.secret) != std::string_view::npos)
    return fail(ErrorCode::bad_url, "a redirect would take its secret to " + url->origin());
  return url;
}

// Gives how the fetch has ended, or else moves it on to its next hop.
std::optional<Outcome> take_answer(Fetch& fetch, Progress& progress, Result<Fetched>& fetched,
                                   Time now) {
  const auto here = progress.redirects;
  if (!fetched && is_our_fault(fetched.error().code))
    fetched = Fetched{deferral_for(fetched.error(), now)};
  if (fetch.hops) fetch.hops->push_back(captured(fetch, fetched));
  if (!fetched) return Outcome{here, {}, fail(fetched.error()), fetch.secret};
  auto& [deferral, response] = *fetched;
  if (deferral) return Outcome{here, deferral, fail(deferral->reason), fetch.secret};
  // A 303 says that the form has been dealt with.
  if (!is_redirect(response.status) || (response.status == 303 && !fetch.form.empty()))
    return Outcome{here, {}, std::move(response), fetch.secret};
  auto url = follow(progress, fetch, response);
  if (!url) return Outcome{here, {}, fail(url.error()), fetch.secret};
  fetch.url = std::move(*url);
  return std::nullopt;
}

}  // namespace

Task<Outcome> fetch_with_redirects(Actor& self, Fetch fetch,
                                   std::optional<RedirectChain> redirects) {
  if (redirects) fetch.url = url_of(redirects->url);
  const auto guard = withdraw_when_dropped(fetch);
  Progress progress{std::move(redirects).value_or(RedirectChain{fetch.url.text()})};
  while (true) {
    fetch.headers = headers_for(fetch, progress, self.node().environment.clock.wall());
    auto fetched = co_await self.ask(fetch);
    if (auto outcome = take_answer(fetch, progress, fetched, self.now()))
      co_return std::move(*outcome);
  }
}

Deferral deferral_for(Error fault, Time now) {
  return {now + wait_after_own_fault, std::move(fault)};
}

Time time_to_come_back(const Deferral& deferral, Time now) {
  const bool may_be_lifted = deferral.reason.code == ErrorCode::host_paused;
  return std::clamp(deferral.until, now + 1s, may_be_lifted ? now + 1h : end_of_time);
}

}  // namespace serene
