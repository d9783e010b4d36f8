#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>

#include "net/curl_handles.hpp"
#include "net/fetch/intermediates.hpp"
#include "net/fetch/response_reader.hpp"
#include "net/fetch/routes.hpp"
#include "net/fetch/transport.hpp"
#include "net/fetch/verified_chains.hpp"

namespace serene {

// How certificates are verified.
struct Trust {
  std::filesystem::path ca_file;  // empty for the system's
  Intermediates intermediates;
  VerifiedChains verified;
};

// One request and its response on a libcurl handle (R8, R15). The caller drives the handle and
// keeps the time.
class Exchange {
 public:
  // The request, the session and the trust must outlive the exchange. `on_data` is called for each
  // piece of the response.
  Exchange(const HttpRequest& request, Route route, CURLSH* session, Trust& trust,
           Duration time_left, ResponseReader::Reserve reserve, std::function<void()> on_data);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  CURL* handle() const { return easy_.get(); }
  const Route& route() const { return route_; }
  bool has_sent() const { return times_sent_ > 0; }
  bool has_enough() const { return reader_.has_enough(); }

  void use_http1() const;
  // Whether the transfer that libcurl ended so may have fared better with HTTP/1.1.
  bool broke_http2(CURLcode code) const;
  // Whether one that was never sent has had an answer of some kind from its server.
  bool was_refused(CURLcode code) const;
  // What came of it, given how libcurl ended the transfer.
  Result<HttpResponse> outcome(CURLcode code);

 private:
  void set_request();
  void set_route(Duration time_left);
  void set_callbacks();

  curl_socket_t open_socket(const curl_sockaddr& destination);
  bool may_send();
  bool receive_header(std::string_view line);
  bool receive(std::string_view piece);
  bool stop(std::string our_fault);
  Error error_for(CURLcode code) const;

  const HttpRequest& request_;
  Route route_;
  ResponseReader reader_;
  std::function<void()> on_data_;
  std::optional<Error> our_fault_;
  bool opened_socket_ = false;
  bool sent_on_kept_connection_ = false;
  unsigned times_sent_ = 0;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  CurlList headers_;
  CurlList addresses_;
  CurlEasy easy_;  // last, since it points into the rest
};

Error permission_ended();

}  // namespace serene
