#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "util/error.hpp"

namespace serene {

// An absolute http or https URL in the form that names a feed (R11): scheme and host in lower
// case, the host in ASCII, no default port and no fragment. Path and query are untouched, except
// that bytes no request line can carry are percent-encoded and an empty path is "/". Copies
// share one text, since every request that waits holds several.
class Url {
 public:
  // Fails with bad_url and the cause.
  static Result<Url> parse(std::string_view text);

  // As parse, for what people paste: surrounding space, "feed://", or no scheme at all.
  static Result<Url> from_pasted(std::string_view text);

  // Where a reference such as a Location header leads from here.
  Result<Url> resolve(std::string_view reference) const;

  const std::string& text() const { return parts().text; }
  bool secure() const { return text().starts_with("https:"); }
  // The name without port or trailing dot (R1). An IPv6 address keeps its brackets.
  const std::string& host() const { return parts().host; }
  std::uint16_t port() const { return parts().port; }
  // What the Host header carries: no user name, and a port only if it is not the default.
  const std::string& authority() const { return parts().authority; }
  std::string origin() const { return (secure() ? "https://" : "http://") + authority(); }
  // Path and query, as the request line carries them: "/x/../y" is "/y" (RFC 3986, section 5.2.4).
  std::string_view target() const {
    const auto& resolved = parts().resolved_target;
    return resolved.empty() ? std::string_view{text()}.substr(parts().target_start) : resolved;
  }
  std::string_view path() const { return target().substr(0, target().find('?')); }

  bool operator==(const Url& other) const { return text() == other.text(); }

 private:
  struct Parts {
    std::string text;
    std::string host;
    std::string authority;
    std::string resolved_target;  // only if the path has dot segments
    std::size_t target_start = 0;
    std::uint16_t port = 0;
  };

  const Parts& parts() const {
    static const Parts none;
    return parts_ ? *parts_ : none;
  }

  std::shared_ptr<const Parts> parts_;
};

}  // namespace serene
