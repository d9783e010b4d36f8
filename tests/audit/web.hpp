#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tests/audit/log.hpp"

// The little of URLs, headers and dates that the auditor needs.
namespace audit {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

struct UrlParts {
  std::string origin;     // "https://a.test:8443"
  std::string authority;  // "a.test:8443"
  std::string host;       // "a.test"
  std::string path;       // "/feed"
  std::string target;     // "/feed?page=2"
};

UrlParts split_url(std::string_view url);
std::string without_fragment(const std::string& url);

// Where a redirect leads, or "" for any other answer.
std::string redirect_target(const Request& request);

// "" if it is missing.
std::string header(const Headers& headers, const std::string& name);

// The fields of a URL-encoded body. Of two with one name, the last counts.
std::map<std::string, std::string> read_form(std::string_view body);

// Counted from the end of the answer.
std::optional<Seconds> retry_after(const Request& request);

// RFC 3339 in UTC, or an HTTP date.
std::optional<Seconds> read_date(const std::string& text);
std::string rfc3339(Seconds time);

}  // namespace audit
