#include "actors/feed/private_fetch.hpp"

#include "actors/host/host_name.hpp"
#include "actors/host/redirects.hpp"

namespace serene {
namespace {

// The query, or without one, the path.
std::string secret_part_of(const Url& url) {
  const auto query = url.target().substr(url.path().size());
  return std::string{query.size() > 1 ? query.substr(1) : url.path().substr(1)};
}

}  // namespace

Result<std::optional<FeedSecret>> secret_of(const Settings& settings,
                                            const Subscription& subscription) {
  if (subscription.sealed.empty()) return std::nullopt;
  return load_sealing_key(settings.secrets)
      .and_then([&](const SealingKey& key) { return key.open(subscription.sealed); })
      .map([](FeedSecret secret) { return std::optional{std::move(secret)}; });
}

Task<Outcome> fetch_feed(Actor& self, Fetch fetch, const std::optional<FeedSecret>& secret,
                         const std::optional<RedirectChain>& redirects) {
  if (!secret) return fetch_with_redirects(self, std::move(fetch), redirects);
  fetch.url = secret->url;
  fetch.authorization = secret->authorization;
  if (secret->url_is_secret) fetch.secret = secret_part_of(secret->url);
  return fetch_with_redirects(self, std::move(fetch));
}

std::string base_url_of(const Outcome& outcome) {
  return outcome.secret.empty() ? outcome.redirects.url
                                : url_of(outcome.redirects.url).origin() + "/";
}

void remove_secret(Result<FeedPart>& part, const std::string& secret) {
  if (!part) {
    part.error().candidates.clear();
    part.error().feeds.clear();
    return;
  }
  const auto blank = [&secret](std::string& url) {
    if (url.find(secret) != std::string::npos) url.clear();
  };
  if (secret.empty() || !part->summary) return;
  if (const auto site = Url::parse(part->summary->site_url))
    part->summary->site_url = site->origin() + "/";
  blank(part->summary->icon_url);
  blank(part->summary->details.image_url);
}

}  // namespace serene
