#include "net/server/http_server.hpp"

#include <fmt/core.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <spdlog/spdlog.h>

#include <charconv>
#include <utility>

#include "net/server/strangers.hpp"
#include "util/error.hpp"
#include "util/handles.hpp"
#include "util/ip_address.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr unsigned most_connections = 512;
constexpr unsigned idle_seconds = 30;
constexpr std::size_t bytes_per_connection = 65'536;  // which also bounds the headers
// A body of unannounced length can be answered only at its end; beyond this we just hang up.
constexpr std::size_t most_skipped_bytes = 4 * HttpServer::most_body_bytes;

// A hub's push may hold a whole feed.
constexpr std::size_t most_ignored_bytes = 100'000'000;

struct Service {
  HttpServer::Handler handler;
  HttpServer::Trusts trusts;
  Strangers strangers;
};

struct Upload {
  std::string target;
  bool begun = false;
  bool trusted = false;
  std::string body;
  std::size_t received = 0;
};

Descriptor listen_on(const Endpoint& endpoint) {
  const auto cannot_listen = [&](const std::string& cause) {
    return Failure{
        ErrorCode::unavailable,
        fmt::format("cannot listen on {}:{}: {}", printable(endpoint.host), endpoint.port, cause)};
  };
  const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string host{without_brackets(endpoint.host)};
  const auto port = std::to_string(endpoint.port);
  if (const int status = getaddrinfo(host.c_str(), port.c_str(), &hints, &found)) {
    throw cannot_listen(gai_strerror(status));
  }
  const Owned<addrinfo, freeaddrinfo> address{found};
  Descriptor listener{socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  const int on = 1;
  if (!listener.valid() ||
      setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(listener.get(), address->ai_addr, address->ai_addrlen) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    throw cannot_listen(system_message());
  }
  return listener;
}

Headers values_of(MHD_Connection* connection, MHD_ValueKind kind) {
  const MHD_KeyValueIteratorN collect = [](void* list, MHD_ValueKind, const char* name,
                                           size_t name_size, const char* value, size_t value_size) {
    static_cast<Headers*>(list)->push_back(
        {{name, name_size}, value == nullptr ? std::string{} : std::string{value, value_size}});
    return MHD_YES;
  };
  Headers values;
  MHD_get_connection_values_n(connection, kind, collect, &values);
  return values;
}

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

bool has_hung_up(MHD_Connection* connection) {
  pollfd client{.fd = socket_of(connection), .events = POLLRDHUP};
  return poll(&client, 1, 0) > 0;
}

bool announces_too_much(MHD_Connection* connection) {
  const char* header = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
  const std::string_view text = header == nullptr ? "" : header;
  std::size_t length = 0;
  std::from_chars(text.begin(), text.end(), length);
  return length > HttpServer::most_body_bytes;
}

// The message must need no escaping.
HttpResponse error_response(int status, ErrorCode code, std::string_view message) {
  return {.status = status,
          .headers = {{"Content-Type", "application/json"}},
          .body = fmt::format("{{\"error\":{{\"code\":\"{}\",\"message\":\"{}\"}}}}\n",
                              name_of(code), message)};
}

HttpResponse body_too_large() {
  return error_response(
      MHD_HTTP_CONTENT_TOO_LARGE, ErrorCode::too_large,
      fmt::format("the body passes the limit of {} bytes", HttpServer::most_body_bytes));
}

MHD_Result respond(MHD_Connection* connection, HttpResponse response) {
  // The library keeps it, with any share of a budget, until it is sent.
  auto* const kept = new HttpResponse{std::move(response)};
  const auto release = [](void* sent) { delete static_cast<HttpResponse*>(sent); };
  const Owned<MHD_Response, MHD_destroy_response> reply{
      MHD_create_response_from_buffer_with_free_callback_cls(kept->body.size(), kept->body.data(),
                                                             release, kept)};
  if (!reply) {
    release(kept);
    return MHD_NO;
  }
  // The library leaves out a header that holds a line break.
  for (const auto& [name, value] : kept->headers) {
    MHD_add_response_header(reply.get(), name.c_str(), value.c_str());
  }
  return MHD_queue_response(connection, kept->status, reply.get());
}

HttpResponse answer(const HttpServer::Handler& handler, const ServerRequest& request) {
  try {
    return handler(request);
  } catch (const std::exception& error) {
    spdlog::error("answering {} failed: {}", printable(request.path), printable(error.what()));
    return error_response(MHD_HTTP_INTERNAL_SERVER_ERROR, ErrorCode::unavailable,
                          "the request failed; the node's log says why");
  }
}

// Called before the library decodes the target. What it gives is the request's context.
void* on_target(void* /*unused*/, const char* target, MHD_Connection* /*connection*/) {
  return new Upload{target};
}

// Called once after the headers, once for each piece of the body, and once at its end.
MHD_Result on_request(void* shared, MHD_Connection* connection, const char* path,
                      const char* method, const char* /*version*/, const char* piece,
                      size_t* piece_size, void** context) {
  auto& [handler, trusts, strangers] = *static_cast<Service*>(shared);
  auto& upload = *static_cast<Upload*>(*context);
  if (!std::exchange(upload.begun, true)) {
    upload.trusted = trusts && trusts(values_of(connection, MHD_HEADER_KIND));
    upload.trusted ? strangers.forget(socket_of(connection))
                   : strangers.note(socket_of(connection));
    return trusts && announces_too_much(connection) ? respond(connection, body_too_large())
                                                    : MHD_YES;
  }
  if (const auto size = std::exchange(*piece_size, 0); size > 0) {
    upload.received += size;
    if (upload.trusted && upload.received <= HttpServer::most_body_bytes) {
      upload.body.append(piece, size);
    }
    return upload.received <= (trusts ? most_skipped_bytes : most_ignored_bytes) ? MHD_YES : MHD_NO;
  }
  if (trusts && upload.received > HttpServer::most_body_bytes)
    return respond(connection, body_too_large());

  ServerRequest request{.method = std::string_view{method} == "HEAD" ? "GET" : method,
                        .path = path,
                        .headers = values_of(connection, MHD_HEADER_KIND),
                        .body = std::move(upload.body),
                        .target = std::move(upload.target),
                        .client_has_left = [connection] { return has_hung_up(connection); }};
  for (auto& [name, value] : values_of(connection, MHD_GET_ARGUMENT_KIND)) {
    request.query.emplace(std::move(name), std::move(value));
  }
  return respond(connection, answer(handler, request));
}

void on_connection(void* shared, MHD_Connection* connection, void** /*context*/,
                   MHD_ConnectionNotificationCode change) {
  auto& strangers = static_cast<Service*>(shared)->strangers;
  const int socket = socket_of(connection);
  change == MHD_CONNECTION_NOTIFY_STARTED ? strangers.note(socket) : strangers.forget(socket);
}

void on_completed(void* /*unused*/, MHD_Connection* /*connection*/, void** context,
                  MHD_RequestTerminationCode /*why*/) {
  delete static_cast<Upload*>(std::exchange(*context, nullptr));
}

}  // namespace

struct HttpServer::State {
  Service service;
  Owned<MHD_Daemon, MHD_stop_daemon> daemon;
};

HttpServer::HttpServer(const Endpoint& endpoint, Handler handler, Trusts trusts)
    : state_{std::make_unique<State>()} {
  state_->service.handler = std::move(handler);
  state_->service.trusts = std::move(trusts);
  // poll, because select cannot watch the high descriptors of a busy node.
  constexpr unsigned flags =
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL | MHD_USE_ITC;
  // clang-format off
  state_->daemon.reset(MHD_start_daemon(
      flags, 0, nullptr, nullptr, on_request, &state_->service,
      MHD_OPTION_NOTIFY_CONNECTION, on_connection, &state_->service,
      MHD_OPTION_LISTEN_SOCKET, listen_on(endpoint).release(),
      MHD_OPTION_URI_LOG_CALLBACK, on_target, nullptr,
      MHD_OPTION_NOTIFY_COMPLETED, on_completed, nullptr,
      MHD_OPTION_CONNECTION_LIMIT, most_connections,
      MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, bytes_per_connection,
      MHD_OPTION_END));
  // clang-format on
  if (!state_->daemon) {
    throw Failure{ErrorCode::unavailable,
                  fmt::format("cannot serve HTTP on {}:{}", endpoint.host, endpoint.port)};
  }
}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const {
  return MHD_get_daemon_info(state_->daemon.get(), MHD_DAEMON_INFO_BIND_PORT)->port;
}

}  // namespace serene
