#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "util/error.hpp"

namespace serene {

// An absolute http or https URL in the form that names a feed (R11): scheme and host in lower
// case, the host in ASCII, no default port and no fragment. Path and query are untouched, except
// that bytes no request line can carry are percent-encoded and an empty path is "/".
class Url {
 public:
  // Fails with bad_url and the cause.
  static Result<Url> parse(std::string_view text);

  // As parse, for what people paste: surrounding space, "feed://", or no scheme at all.
  static Result<Url> from_pasted(std::string_view text);

  // Where a reference such as a Location header leads from here.
  Result<Url> resolve(std::string_view reference) const;

  const std::string& text() const { return text_; }
  bool secure() const { return text_.starts_with("https:"); }
  // The name without port or trailing dot (R1). An IPv6 address keeps its brackets.
  const std::string& host() const { return host_; }
  std::uint16_t port() const { return port_; }
  // What the Host header carries: no user name, and a port only if it is not the default.
  const std::string& authority() const { return authority_; }
  std::string origin() const { return (secure() ? "https://" : "http://") + authority_; }
  // Path and query, as the request line carries them: "/x/../y" is "/y" (RFC 3986, section 5.2.4).
  std::string_view target() const {
    return resolved_target_.empty() ? std::string_view{text_}.substr(target_start_)
                                    : resolved_target_;
  }
  std::string_view path() const { return target().substr(0, target().find('?')); }

  bool operator==(const Url& other) const { return text_ == other.text_; }

 private:
  std::string text_;
  std::string host_;
  std::string authority_;
  std::string resolved_target_;  // only if the path has dot segments
  std::size_t target_start_ = 0;
  std::uint16_t port_ = 0;
};

}  // namespace serene
