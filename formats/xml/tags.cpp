#include "formats/xml/tags.hpp"

#include "formats/text/scan.hpp"
#include "formats/xml/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

struct Attribute {
  std::string_view name;
  std::string_view value;
};

// Nothing at the end of the tag.
std::optional<Attribute> take_attribute(std::string_view& rest) {
  take_while(rest,
             [](char letter) { return !is_letter(letter) && letter != '>' && letter != '<'; });
  Attribute attribute{take_name(rest)};
  if (attribute.name.empty()) return std::nullopt;
  take_while(rest, is_space);
  if (!take(rest, "=")) return attribute;
  take_while(rest, is_space);
  attribute.value = trimmed(take_attribute_value(rest));
  return attribute;
}

// Up to and including the next "<" that opens neither a comment nor a CDATA section.
void take_to_markup(std::string_view& rest) {
  for (take_through(rest, "<"); !rest.empty(); take_through(rest, "<")) {
    if (take(rest, "!--")) {
      take_through(rest, "-->");
    } else if (take(rest, "![CDATA[")) {
      take_through(rest, "]]>");
    } else {
      return;
    }
  }
}

}  // namespace

std::optional<std::string_view> XmlTag::attribute(std::string_view wanted) const {
  auto rest = attributes;
  while (const auto found = take_attribute(rest)) {
    if (equals_ignoring_case(found->name, wanted)) return found->value;
  }
  return std::nullopt;
}

std::optional<XmlTag> take_tag(std::string_view& rest) {
  for (take_to_markup(rest); !rest.empty(); take_to_markup(rest)) {
    XmlTag tag{.is_end = take(rest, "/")};
    tag.name = take_name(rest);
    if (tag.name.empty()) continue;
    const auto start = rest;
    while (take_attribute(rest)) {
    }
    tag.is_empty = start.substr(0, start.size() - rest.size()).ends_with('/');
    take(rest, ">");
    tag.attributes = start.substr(0, start.size() - rest.size());
    return tag;
  }
  return std::nullopt;
}

std::string_view take_content(std::string_view& rest, std::string_view name) {
  const auto start = rest;
  for (take_to_markup(rest); !rest.empty(); take_to_markup(rest)) {
    if (take(rest, "/") && equals_ignoring_case(take_name(rest), name)) break;
  }
  return start.substr(0, start.size() - rest.size());
}

}  // namespace serene
