#include "formats/html/content_links.hpp"

#include <utility>

#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {

std::string ContentLinks::resource(std::string_view reference) {
  reference = trimmed(reference);
  if (reference.empty()) return {};
  // Most texts have no relative link, and need not pay for parsing the base.
  if (!page_.empty() && !reference.starts_with("https://") && !reference.starts_with("http://")) {
    base_ = base_url(std::exchange(page_, {}), base_);
  }
  return in_normal_form(absolute_url(reference, base_));
}

std::string ContentLinks::destination(std::string_view reference) {
  reference = trimmed(reference);
  const auto scheme = lower_case(reference.substr(0, reference.find(':') + 1));
  return is_one_of(scheme, {"mailto:", "tel:", "magnet:"}) ? std::string{reference}
                                                           : resource(reference);
}

}  // namespace serene
