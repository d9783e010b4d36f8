#pragma once

#include <string>
#include <string_view>

#include "model/settings.hpp"
#include "model/shard.hpp"
#include "util/url.hpp"

namespace serene {

// The host that a name counts as (R1): the longest [[host_group]] it falls in, or itself.
std::string host_of(const Settings& settings, std::string_view name);

// The configured gap between requests to a host, before Crawl-delay.
Duration gap_of(const Settings& settings, std::string_view host);

// A URL that has been parsed before, as all those in the store have.
inline Url url_of(std::string_view text) {
  return value_or_throw(Url::parse(text));
}

// The start of a text that begins with such a URL. Pages and icons name their actors by it, since
// those names are shown and logged, and a private feed's links may hold its key.
inline std::string origin_in(std::string_view url) {
  return std::string{url.substr(0, url.find('/', url.find("://") + 3))};
}

// The shard that keeps a feed, page or icon for life, whatever the host groups are.
inline Shard home_of(const Url& url) {
  return shard_of(url.host());
}

}  // namespace serene
