#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "util/fields.hpp"

namespace serene {

struct Header {
  std::string name;
  std::string value;
  SERENE_FIELDS(name, value)
};

using Headers = std::vector<Header>;

// The first header of that name in any letter case, or "".
std::string_view header_value(const Headers& headers, std::string_view name);

struct HttpResponse {
  int status = 0;
  Headers headers;
  std::string body;        // decompressed; as a rule kept only for 2xx
  bool cut_short = false;  // we stopped reading on purpose
  // Counts the body against the node's budget of bytes in flight until the last copy goes.
  std::shared_ptr<void> budget_share;
  SERENE_FIELDS(status, headers, body, cut_short)

  std::string_view header(std::string_view name) const { return header_value(headers, name); }
  bool successful() const { return status >= 200 && status < 300; }
};

// Opaque bytes, echoed as they came (R7).
struct Validators {
  std::string etag;
  std::string last_modified;
  std::uint64_t source = 0;   // a hash of the URL that gave them; zero if 0.1.0 stored them
  bool both_forms = false;    // the server adds "-gzip" to its ETag, and does not match it then
  bool date_checked = false;  // `last_modified` has been compared with its response's Date
  SERENE_RECORD(etag, last_modified, source, both_forms, date_checked)
};

}  // namespace serene
