#include "formats/http/headers.hpp"
#include "formats/http/validators.hpp"
#include "formats/text/charset.hpp"
#include "formats/text/date.hpp"
#include "formats/text/scan.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace serene::fuzz {
namespace {

constexpr Time now = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};

// RFC 3986, section 5.2.4, for a target that starts with a slash.
std::string resolved(std::string_view target) {
  auto rest = target.substr(0, target.find('?'));
  const auto query = target.substr(rest.size());
  std::string path;
  while (take(rest, "/")) {
    const auto segment = take_while(rest, [](char letter) { return letter != '/'; });
    if (segment == ".." && !path.empty()) path.erase(path.rfind('/'));
    if (segment != "." && segment != "..") {
      path.append("/").append(segment);
    } else if (rest.empty()) {
      path += '/';
    }
  }
  return path.append(query);
}

void check_url(const Result<Url>& url) {
  if (!url) {
    require(url.error().code == ErrorCode::bad_url && is_one_line(url.error().message),
            "a refused URL gets bad_url and one line", url.error().message);
    return;
  }
  const auto& text = url->text();
  require(!text.empty() && is_link_or_missing(text) && !contains(text, "#"),
          "a URL fits a request line", text);
  require(text.starts_with(url->origin() + '/') &&
              url->target() == resolved(std::string_view{text}.substr(url->origin().size())),
          "a URL is its origin and its target, but for dot segments", text);
  require(!url->host().empty() && url->authority().starts_with(url->host()) &&
              url->host() == lower_case(url->host()) && url->port() != 0,
          "R1: a host has one name", text);
  const auto again = Url::parse(text);
  require(again && again->text() == text && again->host() == url->host(),
          "R11: a URL has one spelling", text);
}

void check_waits(const HttpResponse& response) {
  const auto wait = retry_after(response, now).value_or(0ms);
  require(wait >= 0ms && wait <= 30 * one_day, "R10: Retry-After is at most 30 days");
  const auto fresh = freshness(response, now).value_or(0ms);
  require(fresh >= 0ms && fresh <= 365 * one_day, "freshness is at most a year");
}

}  // namespace

// The input is the header lines of a response.
void header_target(std::string_view bytes) {
  HttpResponse response{.status = 429};
  while (!bytes.empty()) {
    auto line = take_line(bytes);
    const auto name = take_through(line, ":");
    response.headers.push_back({std::string{name}, std::string{trimmed(line)}});
  }
  check_waits(response);
  require(is_one_line(error_of(response).message), "an error is one line");

  const auto conditions =
      conditions_of(validators_after(response, "url", {"old", "old"}, Time{}), "url", true, Time{});
  const auto given = response.header("Last-Modified");
  const auto sent = header_value(conditions, "If-Modified-Since");
  const auto date = parse_date(response.header("Date"));
  require(
      header_value(conditions, "If-None-Match") == response.header("ETag") &&
          (parse_date(given) > date.value_or(Time{1h}) ? parse_date(sent) == date.value_or(Time{})
                                                       : sent == given),
      "R7: validators are echoed as they came, but for a date in the future");

  const auto content_type = response.header("Content-Type");
  require(is_utf8(to_utf8("caf\xE9 \x81\x40", content_type)), "any charset gives UTF-8");

  const auto location = response.header("Location");
  check_url(Url::from_pasted(location));
  check_url(Url::parse("https://feeds.test/blog/feed.xml?a=1")->resolve(location));
}

}  // namespace serene::fuzz
