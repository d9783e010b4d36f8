#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/promises.hpp"

// The table of purposes, which alone gives a request's kind, limits and treatment.
namespace serene {

// Why a request is made, which alone decides how it is treated. Stored by number: append only.
enum class Purpose : std::uint8_t { poll, first_add, first_icon, icon, page, preview, check, hub };

// Which Disallow lines of robots.txt apply.
enum class Disallow : std::uint8_t { unchecked, own_group, own_group_or_wildcard };
enum class CrawlDelay : std::uint8_t { not_waited_for, capped, in_full };
// A host serves the earlier of these first (R3).
enum class Urgency : std::uint8_t { someone_waits, scheduled, background };

// What a request asks for.
enum class Resource : std::uint8_t { feed, page, icon, robots, hub };

struct ResourceLimits {
  std::string_view accept;
  std::size_t bytes;
  bool cut_at_limit;  // a longer body is cut short instead of refused
  Duration time;
  std::size_t redirects;
};

constexpr ResourceLimits limits_of(Resource resource) {
  using namespace promised;
  constexpr std::array<ResourceLimits, 5> table{{
      {"application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, "
       "text/xml;q=0.9, */*;q=0.1, text/html;q=0.1",
       feed_bytes, false, feed_time, redirect_hops},
      {"text/html, application/xhtml+xml, */*;q=0.1", page_bytes, true, other_time, redirect_hops},
      {"image/*, */*;q=0.1", icon_bytes, false, other_time, redirect_hops},
      {"text/plain, */*;q=0.1", robots_bytes, true, other_time, robots_redirect_hops},
      {"*/*", hub_bytes, true, other_time, redirect_hops},
  }};
  return table.at(static_cast<std::size_t>(resource));
}

struct PurposePolicy {
  std::string_view name;
  Resource resource;
  Disallow disallow;
  CrawlDelay crawl_delay;
  bool static_address;
  Urgency urgency;
};

// In the order of Purpose. A request for robots.txt has the policy of the purpose that asked, and
// is never disallowed.
inline constexpr auto purpose_table = [] {
  using enum Resource;
  using enum Disallow;
  using enum CrawlDelay;
  using enum Urgency;
  return std::to_array<PurposePolicy>({
      {"poll", feed, own_group, capped, true, scheduled},
      {"first_add", feed, own_group, not_waited_for, false, someone_waits},
      {"first_icon", icon, unchecked, not_waited_for, false, scheduled},
      {"icon", icon, own_group_or_wildcard, in_full, true, background},
      {"page", page, own_group_or_wildcard, in_full, true, background},
      {"preview", feed, own_group, capped, true, someone_waits},
      {"check", feed, own_group, not_waited_for, false, someone_waits},
      {"hub", hub, own_group, capped, true, scheduled},
  });
}();

// False for a purpose that a newer release has added.
constexpr bool is_known(Purpose purpose) {
  return static_cast<std::size_t>(purpose) < purpose_table.size();
}

constexpr const PurposePolicy& policy_of(Purpose purpose) {
  return purpose_table.at(static_cast<std::size_t>(purpose));
}

// As logs and the `host` command name a request.
constexpr std::string_view name_of(Purpose purpose, bool for_robots) {
  if (for_robots) return "robots";
  return is_known(purpose) ? policy_of(purpose).name : "unknown";
}

}  // namespace serene
