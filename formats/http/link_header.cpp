#include "formats/http/link_header.hpp"

#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// Takes them up to the comma that ends the link. Of a repeated one, the first counts.
void take_parameters(std::string_view& rest, HeaderLink& link) {
  for (rest = trimmed(rest); take(rest, ";"); rest = trimmed(rest)) {
    const auto name = lower_case(
        trimmed(take_while(rest, [](char letter) { return !contains("=;,", {&letter, 1}); })));
    if (!take(rest, "=")) continue;
    rest = trimmed(rest);
    const auto value =
        take(rest, "\"")
            ? take_through(rest, "\"")
            : take_while(rest, [](char letter) { return letter != ';' && letter != ','; });
    if (name == "rel" && link.relations.empty()) link.relations = value;
    if (name == "type" && link.type.empty()) link.type = value;
    if (name == "title" && link.title.empty()) link.title = value;
  }
}

}  // namespace

std::vector<HeaderLink> links_in(const Headers& headers) {
  std::vector<HeaderLink> links;
  for (const auto& [name, value] : headers) {
    if (!equals_ignoring_case(name, "Link")) continue;
    std::string_view rest = value;
    for (take_through(rest, "<"); !rest.empty(); take_through(rest, "<")) {
      links.push_back({trimmed(take_through(rest, ">"))});
      take_parameters(rest, links.back());
    }
  }
  return links;
}

}  // namespace serene
