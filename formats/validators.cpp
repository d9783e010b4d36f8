#include "formats/validators.hpp"

#include "base/text.hpp"

namespace serene {
namespace {

// Apache marks the ETag of a compressed answer, and then compares If-None-Match without the mark.
std::string without_coding(const std::string& etag) {
  const bool marked = etag.ends_with("-gzip\"") || etag.ends_with("-br\"");
  return marked ? etag.substr(0, etag.rfind('-')) + '"' : etag;
}

}  // namespace

Headers conditions_of(const Validators& validators, std::string_view url, bool is_first_hop) {
  Headers headers;
  if (validators.source == 0 ? !is_first_hop : validators.source != stable_hash(url))
    return headers;
  if (const auto& etag = validators.etag; !etag.empty()) {
    const auto plain = validators.both_forms ? without_coding(etag) : etag;
    headers.push_back({"If-None-Match", plain == etag ? etag : etag + ", " + plain});
  }
  if (!validators.last_modified.empty())
    headers.push_back({"If-Modified-Since", validators.last_modified});
  return headers;
}

Validators validators_after(const HttpResponse& response, std::string_view url, Validators before) {
  Validators after{std::string{response.header("ETag")},
                   std::string{response.header("Last-Modified")}, stable_hash(url)};
  if (before.source != 0 && before.source != after.source) return after;
  const bool unmatched = response.status != 304 && after.etag == before.etag;
  after.both_forms = before.both_forms || (unmatched && without_coding(after.etag) != after.etag);
  if (response.status != 304) return after;
  if (after.etag.empty()) after.etag = std::move(before.etag);
  if (after.last_modified.empty()) after.last_modified = std::move(before.last_modified);
  return after;
}

}  // namespace serene
