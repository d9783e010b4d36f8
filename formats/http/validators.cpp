#include "formats/http/validators.hpp"

#include "formats/text/date.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// Apache marks the ETag of a compressed answer, and then compares If-None-Match without the mark.
std::string without_coding(const std::string& etag) {
  const bool marked = etag.ends_with("-gzip\"") || etag.ends_with("-br\"");
  return marked ? etag.substr(0, etag.rfind('-')) + '"' : etag;
}

// The time at which the response was sent, if `date` is later than that.
std::optional<std::string> sent_before(std::string_view date, const HttpResponse& response,
                                       Time wall_clock) {
  const auto time = date.empty() ? std::nullopt : parse_date(date);
  if (!time) return std::nullopt;
  const auto header = response.header("Date");
  if (const auto sent = parse_date(header))
    return *time > *sent ? std::optional{std::string{header}} : std::nullopt;
  // Our clock stands in for the server's, from which it may differ.
  return *time > wall_clock + 1h ? std::optional{to_http_date(wall_clock)} : std::nullopt;
}

// Nobody knows when such a date was given, so no other can take its place.
bool has_false_date(const Validators& validators, Time wall_clock) {
  return !validators.date_checked && parse_date(validators.last_modified) > wall_clock;
}

}  // namespace

Headers conditions_of(const Validators& validators, std::string_view url, bool is_first_hop,
                      Time wall_clock) {
  Headers headers;
  if (validators.source == 0 ? !is_first_hop : validators.source != stable_hash(url))
    return headers;
  if (const auto& etag = validators.etag; !etag.empty()) {
    const auto plain = validators.both_forms ? without_coding(etag) : etag;
    headers.push_back({"If-None-Match", plain == etag ? etag : etag + ", " + plain});
  }
  if (!validators.last_modified.empty() && !has_false_date(validators, wall_clock))
    headers.push_back({"If-Modified-Since", validators.last_modified});
  return headers;
}

Validators validators_after(const HttpResponse& response, std::string_view url, Validators before,
                            Time wall_clock) {
  Validators after{std::string{response.header("ETag")},
                   std::string{response.header("Last-Modified")}, stable_hash(url)};
  if (auto sent = sent_before(after.last_modified, response, wall_clock))
    after.last_modified = std::move(*sent);
  after.date_checked = true;
  if (before.source != 0 && before.source != after.source) return after;
  const bool unmatched = response.status != 304 && after.etag == before.etag;
  after.both_forms = before.both_forms || (unmatched && without_coding(after.etag) != after.etag);
  if (response.status != 304) return after;
  if (has_false_date(before, wall_clock)) before.last_modified.clear();
  if (sent_before(before.last_modified, response, wall_clock)) {
    // The server's clock has been set back. It may have a document that we lack, and the
    // validators of that one would go on hiding it.
    before.last_modified.clear();
    return before;
  }
  if (after.etag.empty()) after.etag = std::move(before.etag);
  if (after.last_modified.empty()) after.last_modified = std::move(before.last_modified);
  return after;
}

}  // namespace serene
