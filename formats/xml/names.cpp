#include "formats/xml/names.hpp"

#include <fmt/core.h>

#include <array>
#include <ranges>
#include <utility>

#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// Publishers vary the scheme, the letter case and the ending, so a part of each URI must do.
constexpr std::array<std::pair<std::string_view, std::string_view>, 20> usual_prefixes{{
    {"w3.org/2005/atom", "atom"},
    {"purl.org/atom/ns", "atom"},
    {"purl.org/dc/elements/", "dc"},
    {"purl.org/dc/terms", "dcterms"},
    {"purl.org/rss/1.0/modules/content", "content"},
    {"purl.org/rss/1.0/modules/syndication", "sy"},
    {"purl.org/rss/1.0/modules/", "module"},
    {"search.yahoo.com/mrss", "media"},
    {"rssboard.org/media-rss", "media"},
    {"itunes.com/dtds/podcast", "itunes"},
    {"w3.org/1999/02/22-rdf-syntax-ns", "rdf"},
    {"w3.org/1999/xhtml", "xhtml"},
    {"podcastindex.org/namespace", "podcast"},
    {"podcastindex-org/podcast-namespace", "podcast"},
    {"podlove.org/simple-chapters", "psc"},
    {"rssnamespace.org/feedburner", "feedburner"},
    {"purl.org/rss/1.0", ""},
    {"my.netscape.com/rdf/simple", ""},
    {"userland.com/rss", ""},
    {"blogs.law.harvard.edu/tech/rss", ""},
}};

std::string_view usual_prefix(std::string_view written, std::string_view uri, std::size_t depth) {
  const auto lower = lower_case(uri);
  for (const auto& [part, prefix] : usual_prefixes) {
    if (contains(lower, part)) return prefix;
  }
  const bool foreign_default = written.empty() && !uri.empty() && depth > 1;
  return foreign_default ? "foreign" : written;
}

}  // namespace

std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

void XmlNames::declare(std::string_view attribute, std::string_view uri, std::size_t depth) {
  const auto written = attribute == "xmlns" ? std::string_view{} : local_name(attribute);
  const auto usual = usual_prefix(written, uri, depth);
  const auto hash = stable_hash(fmt::format("{} {}={}", in_force(), written, usual));
  bindings_.push_back({std::string{written}, std::string{usual}, depth, hash});
}

void XmlNames::leave(std::size_t depth) {
  while (!bindings_.empty() && bindings_.back().depth >= depth) bindings_.pop_back();
}

std::uint64_t XmlNames::in_force() const {
  return own_hash_ + (bindings_.empty() ? 0 : bindings_.back().hash);
}

std::string XmlNames::name_of(std::string_view written) {
  const auto colon = written.find(':');
  auto prefix = colon == std::string_view::npos ? std::string_view{} : written.substr(0, colon);
  for (const auto& binding : std::views::reverse(bindings_)) {
    if (binding.written != prefix) continue;
    prefix = binding.usual;
    break;
  }
  if (!std::exchange(past_root_, true)) {
    own_prefix_ = prefix;
    own_hash_ = stable_hash(written);
  }
  if (prefix.empty() || prefix == own_prefix_) return lower_case(local_name(written));
  return lower_case(std::string{prefix}.append(":").append(local_name(written)));
}

}  // namespace serene
