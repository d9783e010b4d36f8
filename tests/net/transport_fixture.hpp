#pragma once

#include <gmock/gmock.h>

#include <future>
#include <memory>
#include <string>

#include "net/fetch/curl_transport.hpp"
#include "tests/net/loopback.hpp"

namespace serene::loopback {

inline std::string http_answer(const std::string& body, const std::string& more_headers = "",
                               const std::string& status = "200 OK") {
  return "HTTP/1.1 " + status + "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n" +
         more_headers + "\r\n" + body;
}

// Gives these bytes to every request, and keeps the connection open.
inline ScriptedServer answering(const std::string& bytes) {
  return ScriptedServer{[bytes](const Peer& peer) {
    while (!peer.read_head().empty()) peer.send(bytes);
  }};
}

inline HttpRequest request_for(const std::string& url) {
  return {.url = value_or_throw(Url::parse(url)), .timeout = timeout, .max_bytes = 1'000'000};
}

// "STATUS body" or "code: message", which makes for short checks and clear failures.
inline std::string summary(const Result<HttpResponse>& result) {
  if (result) return std::to_string(result->status) + " " + result->body;
  return std::string{name_of(result.error().code)} + ": " + result.error().message;
}

// The real transport, able to reach nothing but loopback and asking only our own name server.
class TransportTest : public testing::Test {
 protected:
  std::future<Result<HttpResponse>> start(HttpRequest request) {
    if (!transport) transport = make_curl_transport(settings);
    auto promise = std::make_shared<std::promise<Result<HttpResponse>>>();
    transport->send(std::move(request), [promise](Result<HttpResponse> result) {
      promise->set_value(std::move(result));
    });
    return promise->get_future();
  }

  Result<HttpResponse> fetch(HttpRequest request) { return start(std::move(request)).get(); }
  std::string outcome(HttpRequest request) { return summary(fetch(std::move(request))); }
  std::string outcome(const std::string& url) { return outcome(request_for(url)); }

  NameServer names;
  FetchSettings settings{.allow_networks = {"127.0.0.0/8"}, .name_servers = {names.address()}};
  std::unique_ptr<Transport> transport;
};

}  // namespace serene::loopback
