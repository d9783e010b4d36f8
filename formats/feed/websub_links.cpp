#include "formats/feed/websub_links.hpp"

#include <algorithm>

#include "formats/http/link_header.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t most_hubs = 8;
constexpr std::size_t longest_url = 2048;

}  // namespace

void WebSubLinks::offer(std::string_view relations, const std::string& url) {
  if (url.size() > longest_url || !Url::parse(url)) return;
  while (!relations.empty()) {
    const auto relation = lower_case(take_through(relations, " "));
    if (relation == "self" && self_url.empty()) self_url = url;
    if (relation == "hub" && hubs.size() < most_hubs && std::ranges::count(hubs, url) == 0)
      hubs.push_back(url);
  }
}

WebSubLinks websub_links_in(const Headers& headers, const Url& url) {
  WebSubLinks links;
  for (const auto& link : links_in(headers)) {
    if (const auto target = url.resolve(link.target)) links.offer(link.relations, target->text());
  }
  return links;
}

}  // namespace serene
