#include "formats/feed/websub_links.hpp"

#include <algorithm>

#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr std::size_t most_hubs = 8;
constexpr std::size_t longest_url = 2048;

// Takes one link's parameters, up to the comma that ends them, and gives its first rel.
std::string_view take_relations(std::string_view& rest) {
  std::string_view relations;
  for (rest = trimmed(rest); take(rest, ";"); rest = trimmed(rest)) {
    const auto name =
        trimmed(take_while(rest, [](char letter) { return !contains("=;,", {&letter, 1}); }));
    if (!take(rest, "=")) continue;
    rest = trimmed(rest);
    const auto value =
        take(rest, "\"")
            ? take_through(rest, "\"")
            : take_while(rest, [](char letter) { return letter != ';' && letter != ','; });
    if (relations.empty() && equals_ignoring_case(name, "rel")) relations = value;
  }
  return relations;
}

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
  for (const auto& [name, value] : headers) {
    if (!equals_ignoring_case(name, "Link")) continue;
    std::string_view rest = value;
    for (take_through(rest, "<"); !rest.empty(); take_through(rest, "<")) {
      const auto target = url.resolve(trimmed(take_through(rest, ">")));
      links.offer(take_relations(rest), target ? target->text() : "");
    }
  }
  return links;
}

}  // namespace serene
