#include "formats/html/anchors.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "formats/html/style.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

std::array<std::string_view, 2> names_of_target(const HtmlNode& element) {
  return {element.attribute("id"), element.name() == "a" ? element.attribute("name") : ""};
}

}  // namespace

void Anchors::collect(const HtmlNode& element, std::size_t depth) {
  if (element.name() == "a") by_id_[id_in_link(element.attribute("href"))].linked = true;
  for (const auto name : names_of_target(element)) {
    if (!name.empty()) by_id_[id_named(name)].present = true;
  }
  if (depth > HtmlTree::depth_limit) return;
  for (const auto& child : element.children()) {
    if (child.is_element() && !is_hidden(child)) collect(child, depth + 1);
  }
}

std::string Anchors::link_for(std::string_view href) const {
  const auto found = by_id_.find(id_in_link(href));
  return found != by_id_.end() && found->second.present ? "#" + found->first : "";
}

std::string Anchors::take_id_for(const HtmlNode& element) {
  for (const auto name : names_of_target(element)) {
    const auto found = name.empty() ? by_id_.end() : by_id_.find(id_named(name));
    if (found == by_id_.end() || !found->second.linked) continue;
    if (!std::exchange(found->second.written, true)) return found->first;
  }
  return {};
}

std::string Anchors::id_in_link(std::string_view href) const {
  href = trimmed(href);
  take(href, page_);
  return take(href, "#") && !href.empty() ? id_named(href) : "";
}

// A link may percent-encode what its target does not, so both are brought to one spelling.
std::string Anchors::id_named(std::string_view name) const {
  auto id = std::string{prefix_} + "-";
  while (!name.empty()) {
    const auto code = name.size() >= 3 && name.front() == '%' ? whole_number(name.substr(1, 2), 16)
                                                              : std::nullopt;
    const auto letter = code ? static_cast<char>(*code) : name.front();
    name.remove_prefix(code ? 3 : 1);
    const bool plain = is_letter(letter) || is_digit(letter) || letter == '-';
    id += plain ? std::string{letter} : fmt::format("_{:02x}", static_cast<unsigned char>(letter));
  }
  return id;
}

}  // namespace serene
