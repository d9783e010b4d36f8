#include "actors/servers/sites.hpp"

#include <fmt/core.h>
#include <libpsl.h>

#include "util/ip_address.hpp"

namespace serene {
namespace {

// The names of a site may be unrelated customers, as under cloudfront.net.
constexpr Duration longest_pause = 10min;

}  // namespace

// The list's private part is left out, since it names the very platforms that are meant.
std::string site_of(const std::string& host) {
  if (is_ip_address(without_brackets(host))) return host;
  std::size_t start = 0;
  for (auto dot = host.find('.'); dot != std::string::npos; dot = host.find('.', start)) {
    const auto* const parent = &host[dot + 1];
    if (host.find('.', dot + 1) == std::string::npos ||
        psl_is_public_suffix2(psl_builtin(), parent, PSL_TYPE_ICANN) != 0)
      break;
    start = dot + 1;
  }
  return host.substr(start);
}

std::optional<Deferral> Sites::pause_of(const std::string& host, Time now) const {
  if (strained_.empty()) return std::nullopt;
  const auto site = strained_.find(site_of(host));
  if (site == strained_.end() || site->second.paused_until <= now) return std::nullopt;
  const auto until = site->second.paused_until;
  return Deferral{until,
                  {ErrorCode::rate_limited,
                   fmt::format("its site {}, which is paused until {} because several of its names "
                               "asked us to wait",
                               site->first, to_rfc3339(until)),
                   until}};
}

bool Sites::note(const std::string& host, Load load, Duration asked_wait, Time now) {
  if (load == Load::bearable && !strained_.empty()) {
    if (const auto site = strained_.find(site_of(host)); site != strained_.end())
      site->second.strain.note_good_answer();
  }
  if (load != Load::refused) return false;
  auto& site = strained_[site_of(host)];
  site.strain.note_overload(host, now);
  site.shortest_wait =
      std::min(site.shortest_wait, asked_wait > 0ms ? asked_wait : promised::first_host_pause);
  if (site.strain.level(now) == 0) return false;
  const auto until = now + std::min(site.shortest_wait, longest_pause) + 1ms;
  site = {.paused_until = std::max(site.paused_until, until)};
  return true;
}

void Sites::forget_calm_ones(Time now) {
  std::erase_if(strained_, [now](const auto& each) {
    return each.second.paused_until <= now && each.second.strain.has_worn_off(now);
  });
}

}  // namespace serene
