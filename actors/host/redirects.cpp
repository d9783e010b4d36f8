#include "actors/host/redirects.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/host/host_name.hpp"
#include "formats/http_headers.hpp"

namespace serene {
namespace {

constexpr Duration wait_after_own_fault = 15s;

bool is_our_fault(const Error& error) {
  return error.code == ErrorCode::unavailable || error.code == ErrorCode::out_of_reach;
}

Result<RedirectChain> extended(RedirectChain redirects, const HttpResponse& redirect,
                               std::size_t most_hops) {
  const auto location = trimmed(redirect.header("Location"));
  if (location.empty()) {
    return fail(ErrorCode::http_error, fmt::format("HTTP {} has no Location", redirect.status));
  }
  const auto next = url_of(redirects.url).resolve(location);
  if (!next) return fail(next.error().code, "cannot follow the redirect: " + next.error().message);
  redirects.visited.push_back(std::exchange(redirects.url, next->text()));
  redirects.permanent &= redirect.status == 301 || redirect.status == 308;
  if (std::ranges::find(redirects.visited, redirects.url) != redirects.visited.end()) {
    return fail(ErrorCode::redirect_loop, "the redirects lead back to " + redirects.url);
  }
  if (redirects.visited.size() > most_hops) {
    return fail(ErrorCode::redirect_loop, fmt::format("more than {} redirects", most_hops));
  }
  return redirects;
}

// An actor that fails drops its callbacks. Its queued request would be made for nobody, and then
// again for its successor.
std::shared_ptr<void> withdraw_when_dropped(Fetch& fetch) {
  fetch.withdrawn = std::make_shared<std::atomic<bool>>(false);
  return {nullptr, [withdrawn = fetch.withdrawn](void*) { *withdrawn = true; }};
}

}  // namespace

void fetch_with_redirects(Actor& self, Fetch fetch, std::optional<RedirectChain> redirects,
                          std::function<void(Outcome)> then) {
  RedirectChain here = redirects ? std::move(*redirects) : RedirectChain{fetch.url};
  fetch.url = here.url;
  auto request = fetch;
  auto interest = request.withdrawn ? nullptr : withdraw_when_dropped(request);
  self.ask(std::move(request), [&self, fetch = std::move(fetch), here = std::move(here),
                                then = std::move(then),
                                interest = std::move(interest)](Result<Fetched> fetched) {
    if (!fetched && is_our_fault(fetched.error())) {
      fetched = Fetched{deferral_for(fetched.error(), self.now())};
    }
    if (!fetched) return then({here, {}, fail(fetched.error())});
    if (const auto& deferral = fetched->deferral) {
      return then({here, deferral, fail(deferral->reason)});
    }
    auto& response = fetched->response;
    if (!is_redirect(response.status)) return then({here, {}, std::move(response)});
    auto next =
        extended(here, response,
                 fetch.for_robots ? promised::robots_redirect_hops : promised::redirect_hops);
    if (!next) return then({here, {}, fail(next.error())});
    fetch_with_redirects(self, fetch, std::move(*next), then);
  });
}

Deferral deferral_for(Error fault, Time now) {
  return {now + wait_after_own_fault, std::move(fault)};
}

Time time_to_come_back(const Deferral& deferral, Time now) {
  const bool may_be_lifted = deferral.reason.code == ErrorCode::host_paused;
  return std::clamp(deferral.until, now + 1s, may_be_lifted ? now + 1h : end_of_time);
}

}  // namespace serene
