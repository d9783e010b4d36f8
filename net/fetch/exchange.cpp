#include "net/fetch/exchange.hpp"

#include <fmt/core.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>

#include "util/text.hpp"

namespace serene {
namespace {

// Validators come from publishers, and must not be able to start a line of their own.
bool is_safe_to_send(const Header& header) {
  constexpr std::string_view line_breakers{"\r\n\0", 3};
  const auto fit_for_name = [](char one) { return one > ' ' && one <= '~' && one != ':'; };
  return !header.name.empty() && std::ranges::all_of(header.name, fit_for_name) &&
         header.value.find_first_of(line_breakers) == std::string::npos;
}

bool is_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

// When libcurl 7.88 closes an HTTP/2 connection, OpenSSL marks the TLS session in use as unfit to
// resume. So libcurl's cache is handed a copy, which the mark does not reach.
void keep_sessions_resumable(SSL_CTX* tls) {
  static const auto store_in_curl = SSL_CTX_sess_get_new_cb(tls);
  if (store_in_curl == nullptr) return;
  SSL_CTX_sess_set_new_cb(tls, [](SSL* connection, SSL_SESSION* session) {
    auto* copy = SSL_SESSION_dup(session);
    if (copy != nullptr && store_in_curl(connection, copy) == 0) SSL_SESSION_free(copy);
    return 0;
  });
}

int verify_chain(X509_STORE_CTX* chain, void* known) {
  auto& trust = *static_cast<Trust*>(known);
  // The context is shared, and another connection may have failed before it was given the roots.
  if (sk_X509_OBJECT_num(X509_STORE_get0_objects(X509_STORE_CTX_get0_store(chain))) <= 0) {
    X509_STORE_CTX_set_error(chain, X509_V_ERR_STORE_LOOKUP);
    return 0;
  }
  if (trust.verified.has(*chain)) return 1;
  const int verdict = trust.intermediates.verify(*chain);
  if (verdict > 0 && X509_STORE_CTX_get_error(chain) == X509_V_OK) trust.verified.add(*chain);
  return verdict;
}

CURLcode prepare_tls(CURL* /*easy*/, void* context, void* trust) {
  auto* tls = static_cast<SSL_CTX*>(context);
  keep_sessions_resumable(tls);
  SSL_CTX_set_cert_verify_callback(tls, verify_chain, trust);
  return CURLE_OK;
}

constexpr auto unknown_issuer =
    "the issuer of its certificate is unknown; the server leaves out an intermediate certificate, "
    "or uses a private CA";

long verdict_on_chain(CURL* easy) {
  long verdict = X509_V_OK;
  curl_easy_getinfo(easy, CURLINFO_SSL_VERIFYRESULT, &verdict);
  return verdict;
}

Exchange& exchange_at(void* pointer) {
  return *static_cast<Exchange*>(pointer);
}

}  // namespace

Error permission_ended() {
  return {ErrorCode::unavailable, "this node may no longer make the request"};
}

Exchange::Exchange(const HttpRequest& request, Route route, CURLSH* session, Trust& trust,
                   Duration time_left, ResponseReader::Reserve reserve,
                   std::function<void()> on_data)
    : request_{request},
      route_{std::move(route)},
      reader_{request, std::move(reserve)},
      on_data_{std::move(on_data)},
      easy_{new_curl_easy()} {
  curl_easy_setopt(handle(), CURLOPT_SHARE, session);
  curl_easy_setopt(handle(), CURLOPT_ERRORBUFFER, detail_.data());
  // A request holds this buffer while it waits. libcurl adds a byte, so the default takes 20 KB.
  curl_easy_setopt(handle(), CURLOPT_BUFFERSIZE, 8L * 1024 - 1);
  if (!trust.ca_file.empty()) curl_easy_setopt(handle(), CURLOPT_CAINFO, trust.ca_file.c_str());
  curl_easy_setopt(handle(), CURLOPT_SSL_CTX_FUNCTION, prepare_tls);
  curl_easy_setopt(handle(), CURLOPT_SSL_CTX_DATA, &trust);
  set_request();
  set_route(time_left);
  set_callbacks();
}

void Exchange::set_request() {
  const auto& url = request_.url;
  curl_easy_setopt(handle(), CURLOPT_URL, url.text().c_str());
  curl_easy_setopt(handle(), CURLOPT_REQUEST_TARGET, std::string{url.target()}.c_str());
  curl_easy_setopt(handle(), CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_2TLS);

  if (!request_.form.empty()) curl_easy_setopt(handle(), CURLOPT_POSTFIELDS, request_.form.c_str());
  append(headers_, "Host: " + url.authority());
  append(headers_, "Accept-Encoding: gzip, br, zstd");
  // libcurl 8 undoes a transfer coding only if it has asked for one. The empty header unsays that.
  curl_easy_setopt(handle(), CURLOPT_TRANSFER_ENCODING, 1L);
  append(headers_, "TE:");
  for (const auto& header : request_.headers) {
    if (is_safe_to_send(header) && !equals_ignoring_case(header.name, "Host")) {
      append(headers_, header.name + ": " + header.value);
    }
  }
  curl_easy_setopt(handle(), CURLOPT_HTTPHEADER, headers_.get());
}

void Exchange::set_route(Duration time_left) {
  // The wildcard answers for any name, so libcurl never looks one up itself.
  auto entry = fmt::format("*:{}:", request_.url.port());
  for (const auto& address : route_.destinations) {
    entry += address.is_v4() ? address.text() + "," : "[" + address.text() + "],";
  }
  entry.pop_back();
  append(addresses_, entry);
  curl_easy_setopt(handle(), CURLOPT_RESOLVE, addresses_.get());
  // libcurl divides this among the addresses, so a dead one leaves time for the next.
  curl_easy_setopt(handle(), CURLOPT_CONNECTTIMEOUT_MS,
                   static_cast<long>(std::clamp(time_left, 1ms, request_.connect_timeout).count()));
  curl_easy_setopt(handle(), CURLOPT_FORBID_REUSE, request_.keep_connection ? 0L : 1L);
}

void Exchange::set_callbacks() {
  const curl_opensocket_callback on_socket = [](void* self, curlsocktype, curl_sockaddr* address) {
    return exchange_at(self).open_socket(*address);
  };
  const curl_prereq_callback on_connected = [](void* self, char*, char*, int, int) {
    return exchange_at(self).may_send() ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  };
  const curl_write_callback on_header = [](char* data, size_t, size_t size, void* self) -> size_t {
    return exchange_at(self).receive_header({data, size}) ? size : CURL_WRITEFUNC_ERROR;
  };
  const curl_write_callback on_body = [](char* data, size_t, size_t size, void* self) -> size_t {
    return exchange_at(self).receive({data, size}) ? size : CURL_WRITEFUNC_ERROR;
  };
  curl_easy_setopt(handle(), CURLOPT_OPENSOCKETFUNCTION, on_socket);
  curl_easy_setopt(handle(), CURLOPT_OPENSOCKETDATA, this);
  curl_easy_setopt(handle(), CURLOPT_PREREQFUNCTION, on_connected);
  curl_easy_setopt(handle(), CURLOPT_PREREQDATA, this);
  curl_easy_setopt(handle(), CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(handle(), CURLOPT_HEADERDATA, this);
  curl_easy_setopt(handle(), CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(handle(), CURLOPT_WRITEDATA, this);
}

curl_socket_t Exchange::open_socket(const curl_sockaddr& destination) {
  // libcurl would repeat the request at once, though the host may have read it. The host actor
  // repeats it after the spacing instead (R2).
  if (sent_on_kept_connection_) {
    stop("the connection kept from the last request had closed");
    return CURL_SOCKET_BAD;
  }
  if (std::ranges::count(route_.destinations, IpAddress::of(destination.addr)) == 0) {
    return CURL_SOCKET_BAD;
  }
  Descriptor opened{
      socket(destination.family, destination.socktype | SOCK_CLOEXEC, destination.protocol)};
  if (!opened.valid()) {
    if (is_shortage(errno)) stop("this node cannot open a socket: " + system_message());
    return CURL_SOCKET_BAD;
  }
  if (route_.source && !route_.source->bind_as_source(opened.get())) {
    const auto cause = system_message();
    stop(fmt::format("this node cannot send from {}: {}", route_.source->text(), cause));
    return CURL_SOCKET_BAD;
  }
  opened_socket_ = true;
  return opened.release();
}

bool Exchange::may_send() {
  our_fault_.reset();  // another address served after all
  if (request_.permitted && !request_.permitted()) return stop(permission_ended().message);
  sent_on_kept_connection_ = !opened_socket_;
  if (request_.on_reach) request_.on_reach(Reach::sent);
  // On a new connection libcurl sends again only when an HTTP/2 server says that it did not process
  // the request, as some do to ask for HTTP/1.1 (RFC 9113 section 8.7). That is granted once.
  return ++times_sent_ <= 2;
}

void Exchange::use_http1() const {
  curl_easy_setopt(handle(), CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
}

bool Exchange::broke_http2(CURLcode code) const {
  long version = 0;
  curl_easy_getinfo(handle(), CURLINFO_HTTP_VERSION, &version);
  return code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM ||
         (version == CURL_HTTP_VERSION_2_0 && code == CURLE_PARTIAL_FILE);
}

bool Exchange::was_refused(CURLcode code) const {
  long cause = 0;
  curl_easy_getinfo(handle(), CURLINFO_OS_ERRNO, &cause);
  return code != CURLE_OPERATION_TIMEDOUT &&
         (code != CURLE_COULDNT_CONNECT || cause == ECONNREFUSED);
}

bool Exchange::receive_header(std::string_view line) {
  on_data_();
  return reader_.add_header_line(line);
}

bool Exchange::receive(std::string_view piece) {
  on_data_();
  try {
    return reader_.add_body(piece);
  } catch (const std::exception& error) {  // it must not unwind through libcurl
    our_fault_ = {ErrorCode::out_of_memory,
                  fmt::format("this node could not hold the body: {}", error.what())};
    return false;
  }
}

bool Exchange::stop(std::string our_fault) {
  our_fault_ = Error{ErrorCode::unavailable, std::move(our_fault)};
  return false;
}

Result<HttpResponse> Exchange::outcome(CURLcode code) {
  if (our_fault_) return fail(*our_fault_);
  if (reader_.refusal()) return fail(*reader_.refusal());
  // A write error that is not ours means bytes after the end of a compressed stream, which
  // browsers ignore.
  const bool is_whole =
      (code == CURLE_OK || code == CURLE_WRITE_ERROR) && !reader_.is_within_compressed_stream();
  if (reader_.has_enough() || (is_whole && reader_.has_head())) return reader_.take();
  return fail(error_for(code));
}

Error Exchange::error_for(CURLcode code) const {
  const auto& host = request_.url.authority();
  const auto detail = printable(detail_[0] != '\0' ? detail_.data() : curl_easy_strerror(code));
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
      return {ErrorCode::timeout,
              fmt::format(
                  "{} did not {} within the limit of {}", host,
                  times_sent_ == 0 ? "accept a connection" : "finish answering",
                  describe(times_sent_ == 0 ? std::min(request_.connect_timeout, request_.timeout)
                                            : request_.timeout))};
    case CURLE_COULDNT_CONNECT: {
      long cause = 0;
      curl_easy_getinfo(handle(), CURLINFO_OS_ERRNO, &cause);
      const bool out_of_ports = cause == EADDRNOTAVAIL && route_.source;
      return {out_of_ports ? ErrorCode::unavailable : ErrorCode::connect,
              fmt::format("cannot connect to {}: {}", host,
                          cause != 0 ? system_message(static_cast<int>(cause)) : detail)};
    }
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PEER_FAILED_VERIFICATION: {
      const auto verdict = verdict_on_chain(handle());
      if (verdict == X509_V_ERR_STORE_LOOKUP)
        return {ErrorCode::unavailable, "this node had no CA certificates at hand"};
      const bool lacks_issuer = verdict == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY;
      return {ErrorCode::tls, fmt::format("no secure connection to {}: {}", host,
                                          lacks_issuer ? unknown_issuer : detail)};
    }
    case CURLE_SSL_CACERT_BADFILE:
      return {ErrorCode::unavailable, "this node cannot read its CA certificates: " + detail};
#if CURL_AT_LEAST_VERSION(8, 6, 0)
    case CURLE_TOO_LARGE:
#endif
    case CURLE_OUT_OF_MEMORY:  // also libcurl 7's word for a single header line above its own limit
      if (times_sent_ > 0) return ResponseReader::oversized_head();
      return {ErrorCode::out_of_memory, "this node is out of memory"};
    case CURLE_URL_MALFORMAT:
      return {ErrorCode::bad_url, detail};
    case CURLE_BAD_CONTENT_ENCODING:
      return {ErrorCode::connect,
              fmt::format("{} sent a body that cannot be decompressed: {}", host, detail)};
    case CURLE_OK:
    case CURLE_PARTIAL_FILE:
      return {ErrorCode::connect, host + " closed the connection before its answer was complete"};
    case CURLE_UNSUPPORTED_PROTOCOL:
      return {ErrorCode::connect, "the answer is not HTTP"};
    case CURLE_ABORTED_BY_CALLBACK:
      return {ErrorCode::connect, host + " declined the request twice"};
    default:
      return {ErrorCode::connect, fmt::format("the exchange with {} failed: {}", host, detail)};
  }
}

}  // namespace serene
