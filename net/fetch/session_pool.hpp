#pragma once

#include <string>
#include <utility>

#include "net/curl_handles.hpp"
#include "net/fetch/expiring_cache.hpp"
#include "net/fetch/transport.hpp"

namespace serene {

// libcurl's caches of addresses, connections and TLS sessions are scanned whole, so they slow down
// as they grow. Each transfer therefore gets a private set, a session, and only this pool decides
// which of them outlive their transfer.
class SessionPool {
 public:
  explicit SessionPool(std::size_t capacity)
      : connected_{capacity, 10s}, resumable_{capacity, 2h} {}

  CurlShare take(const HttpRequest& request, Instant now) {
    const auto key = key_of(request);
    if (auto session = connected_.take(key, now)) return std::move(*session);
    if (auto session = resumable_.take(key, now)) return std::move(*session);
    CurlShare session{curl_share_init()};
    if (!session) throw std::bad_alloc{};
    curl_share_setopt(session.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS);
    curl_share_setopt(session.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
    curl_share_setopt(session.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
    return session;
  }

  // For the session of a request that got its answer.
  void give_back(const HttpRequest& request, CurlShare session, Instant now) {
    if (request.keep_connection) {
      connected_.put(key_of(request), std::move(session), now);
    } else if (request.url.secure()) {
      resumable_.put(key_of(request), std::move(session), now);
    }
  }

  void close_idle_connections(Instant now) { connected_.expire(now); }
  Instant next_closing() const { return connected_.next_expiry(); }

 private:
  static std::string key_of(const HttpRequest& request) {
    return request.url.origin() + ' ' + request.bind;
  }

  ExpiringCache<CurlShare> connected_;
  ExpiringCache<CurlShare> resumable_;
};

}  // namespace serene
