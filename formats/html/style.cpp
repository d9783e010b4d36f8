#include "formats/html/style.hpp"

#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {

std::string style_of(const HtmlNode& element, std::string_view property) {
  std::string_view value;
  bool important = false;
  for (auto style = element.attribute("style"); !style.empty();) {
    auto declaration = take_through(style, ";");
    if (!equals_ignoring_case(trimmed(take_through(declaration, ":")), property)) continue;
    if (important && !contains(declaration, "!")) continue;
    important = contains(declaration, "!");
    value = trimmed(take_through(declaration, "!"));
  }
  return lower_case(value);
}

bool is_hidden(const HtmlNode& element) {
  if (is_one_of(element.name(), {"script", "style", "template", "title", "select", "textarea",
                                 "datalist", "noembed", "noframes", "canvas", "meter", "progress",
                                 "annotation", "annotation-xml"})) {
    return true;
  }
  const auto display = style_of(element, "display");
  if (display == "none" || is_one_of(style_of(element, "visibility"), {"hidden", "collapse"}))
    return true;
  const bool by_default = (element.has("hidden") &&
                           !equals_ignoring_case(element.attribute("hidden"), "until-found")) ||
                          (element.name() == "dialog" && !element.has("open"));
  return by_default && display.empty();
}

std::string direction_of(const HtmlNode& element) {
  if (auto styled = style_of(element, "direction"); is_one_of(styled, {"ltr", "rtl"}))
    return styled;
  const auto declared = lower_case(trimmed(element.attribute("dir")));
  return is_one_of(declared, {"ltr", "rtl", "auto"}) ? declared : "";
}

}  // namespace serene
