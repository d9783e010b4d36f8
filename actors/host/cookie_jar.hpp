#pragma once

#include "util/http.hpp"
#include "util/url.hpp"

namespace serene {

// The cookies of one chain of redirects (RFC 6265). They are never stored (R8).
class CookieJar {
 public:
  // Gives whether the response set a cookie that the jar did not have.
  bool take_from(const HttpResponse& response, const Url& url);
  // The value of a Cookie header, or "".
  std::string header_for(const Url& url) const;

 private:
  struct Cookie {
    std::string name;
    std::string value;
    std::string domain;
    std::string path;
    bool for_subdomains = false;
    bool secure = false;
    bool expired = false;
  };

  static std::optional<Cookie> read(std::string_view line, const Url& url,
                                    const HttpResponse& response);

  std::vector<Cookie> cookies_;
};

}  // namespace serene
