#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/error.hpp"
#include "util/http.hpp"
#include "util/ip_address.hpp"
#include "util/url.hpp"

namespace serene {

// How far a request has come.
enum class Reach : std::uint8_t {
  nowhere,
  refused,  // its server, or the path to it, has answered, but has taken no request
  sent,
};

// One GET, or the POST of a form. Redirects are not followed: each hop is a request of its own
// (R5).
struct HttpRequest {
  Url url;
  Headers headers;
  std::string bind;  // the local address to leave from; empty for any
  Duration timeout{};
  std::size_t max_bytes = 0;     // of the body, after decompression
  bool cut_at_limit = false;     // a longer body is cut short instead of failing as too_large
  bool keep_connection = false;  // the host has more queued

  // Optional. Sees a 2xx body piece by piece, and returns true to cut it short.
  std::function<bool(std::string_view piece)> seen_enough;
  // Optional. Asked just before sending and while under way; false ends the transfer.
  std::function<bool()> permitted;
  std::string form;             // URL-encoded; empty for a GET
  std::string ipv6_bind;        // with `bind`: where to leave from for a host that has only IPv6
  bool confidential = false;    // it may travel only over HTTPS, or to `allow_networks`
  bool keeps_any_body = false;  // and not only that of a 2xx
  std::optional<IpAddress> address;  // to connect to, in place of all that the host has
  Duration connect_timeout = Duration::max();
  std::function<void(Reach)> on_reach;  // optional; called on any thread
};

// The network as host actors see it. An error for which `is_our_fault` holds is not the
// publisher's: permission ended, or the node lacks memory, descriptors, a resolver or a route.
class Transport {
 public:
  using Done = std::function<void(Result<HttpResponse>)>;

  using Resolved = std::function<void(Result<std::vector<IpAddress>>)>;

  virtual ~Transport() = default;

  // Finds the addresses that the request may go to, at least one, and sends it nowhere. It calls
  // back as `send` does.
  virtual void resolve(HttpRequest request, Resolved done) = 0;

  // Returns at once. `done` is called exactly once, on any thread, when the exchange is over.
  virtual void send(HttpRequest request, Done done) = 0;

  // Why no request can succeed just now, if that is so. The outage is watched until it ends.
  virtual std::optional<std::string> blocked_reason() const { return std::nullopt; }
};

}  // namespace serene
