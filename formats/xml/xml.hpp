#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/text/links.hpp"
#include "util/error.hpp"

namespace serene {

// Names are in lower case. An element of a namespace that we know has that namespace's usual
// prefix, whichever the document chose, and one of the document's own format has none.
struct XmlElement {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::string text;
  std::vector<XmlElement> children;
  BaseUrl base;             // from xml:base, here or further out; otherwise null
  std::size_t line = 0;     // only for OPML's <outline>, because counting lines is slow
  bool has_markup = false;  // text such as <description> had elements, now written out in `text`

  // These give trimmed text, and "" or an empty element for what is missing.
  std::string_view attribute(std::string_view attribute_name) const;
  const XmlElement& child(std::string_view child_name) const;
  std::string_view text_of(std::string_view child_name) const;
};

struct XmlDocument {
  XmlElement root;
  std::vector<std::string> warnings;  // what had to be repaired
};

// Takes elements out of a document as each one ends, so that a large one is never a tree in memory.
class ElementSink {
 public:
  virtual ~ElementSink() = default;

  // Called before each reading of the document. There is a second one if it needs repair.
  virtual void restart() = 0;
  // `path` leads from the root to the element. True leaves it out of the tree; an error is a limit.
  virtual Result<bool> take(std::span<XmlElement* const> path) = 0;
  // Follows a `take` that gave true, unless the document is repaired or declares things of its own.
  // `setting` is a hash of the namespaces and the base that were in force around the element.
  virtual void note_written(std::string_view bytes, std::uint64_t setting) = 0;
};

// Reads a feed or an OPML file from UTF-8, repairing it if Expat refuses it. Fails with too_large,
// or with not_a_feed and a cause that starts with "it".
Result<XmlDocument> parse_xml(std::string_view text, const BaseUrl& document_url,
                              ElementSink* sink = nullptr);

}  // namespace serene
