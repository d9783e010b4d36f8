#pragma once

#include <unordered_map>

#include "formats/html/html_tree.hpp"

namespace serene {

// The links by which an entry leads to places in itself, such as its footnotes. Their targets get
// ids that start with a prefix, so that they meet none of another entry or of the reader's page.
class Anchors {
 public:
  // A link to the entry's own `page` with a fragment counts too.
  Anchors(std::string_view prefix, std::string_view page)
      : prefix_{prefix}, page_{page.substr(0, page.find('#'))} {}

  void collect(const HtmlNode& element, std::size_t depth = 0);

  // Such as "#PREFIX-note1", or "" if the link leaves the entry.
  std::string link_for(std::string_view href) const;
  // The id for an element that is the first target of such a link, or "".
  std::string take_id_for(const HtmlNode& element);

 private:
  struct Anchor {
    bool linked = false;
    bool present = false;
    bool written = false;
  };

  std::string id_in_link(std::string_view href) const;
  std::string id_named(std::string_view name) const;

  std::string_view prefix_;
  std::string_view page_;
  std::unordered_map<std::string, Anchor> by_id_;
};

}  // namespace serene
