#pragma once

#include <optional>
#include <string_view>

// Finds the tags in XML that may be broken, for code that edits a document in place. Every view is
// of the document's own bytes, which are not decoded.
namespace serene {

struct XmlTag {
  std::string_view name;
  std::string_view attributes;
  bool is_end = false;
  bool is_empty = false;  // as in <a/>

  // Trimmed. The name is matched in any letter case.
  std::optional<std::string_view> attribute(std::string_view wanted) const;
};

// The next tag, past any text, comments and CDATA sections.
std::optional<XmlTag> take_tag(std::string_view& rest);

// All up to the end tag of an element whose start tag has been taken.
std::string_view take_content(std::string_view& rest, std::string_view name);

}  // namespace serene
