#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "model/settings.hpp"
#include "util/http.hpp"

namespace serene {

struct ServerRequest {
  std::string method;                        // HEAD arrives as GET, and its body is left off
  std::string path;                          // percent-decoded
  std::map<std::string, std::string> query;  // percent-decoded
  Headers headers;
  std::string body;
  std::string target;                     // the path and the query as they were sent
  std::function<bool()> client_has_left;  // for a handler that waits; valid until it returns

  std::string_view header(std::string_view name) const { return header_value(headers, name); }
};

// Plain HTTP/1.1. Each connection has a thread, so a handler may block without delaying others.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const ServerRequest&)>;

  // Judges a request by its headers. A body is dropped unread unless the request is trusted, and
  // only trusted clients are sure to keep their connections.
  using Trusts = std::function<bool(const Headers&)>;

  static constexpr std::size_t most_body_bytes = 4'000'000;  // more is answered with 413

  // Port 0 picks a free one. Throws Failure naming the address if it cannot listen there.
  // A handler that throws gives a 500. Without `trusts`, nobody is trusted, and a body of
  // up to 100 MB is passed over.
  HttpServer(const Endpoint& endpoint, Handler handler, Trusts trusts = {});

  // Closes every connection and waits for running handlers, so wake those that block first.
  ~HttpServer();

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  std::uint16_t port() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace serene
