#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "util/url.hpp"

namespace serene {

// What relative links start from, or null. Shared, because most items of a feed have the same.
using BaseUrl = std::shared_ptr<const Url>;

// Where a publisher's link leads, fragment included, or "" unless that is an http or https URL.
std::string absolute_url(std::string_view reference, const BaseUrl& base);

// The base that xml:base or <base> sets within `outer`, which stays if the reference is unusable.
BaseUrl base_url(std::string_view reference, const BaseUrl& outer = nullptr);

// An absolute link with "/x/../y" as "/y". Items keep their links as written, since keys are made
// of those.
std::string in_normal_form(std::string link);

// The reference itself if it is a magnet link, else "".
std::string magnet_link(std::string_view reference);

}  // namespace serene
