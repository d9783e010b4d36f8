#pragma once

#include <gumbo.h>

#include <memory_resource>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>

#include "formats/html/text_runs.hpp"

namespace serene {

// An element, a text or a comment, valid as long as its tree.
class HtmlNode {
 public:
  explicit HtmlNode(const GumboNode& node);

  bool is_element() const { return !name_.empty(); }
  bool is_mathml() const {
    return is_element() && element().tag_namespace == GUMBO_NAMESPACE_MATHML;
  }
  // In lower case, or "" if the node is no element.
  const std::string& name() const { return name_; }
  // "" if the node is no text.
  std::string_view text() const;

  // These three are for elements only.
  bool has(std::string_view attribute_name) const { return find(attribute_name) != nullptr; }
  std::string_view attribute(std::string_view attribute_name) const;
  auto children() const {
    return std::span{element().children.data, element().children.length} |
           std::views::transform(
               [](const void* child) { return HtmlNode{*static_cast<const GumboNode*>(child)}; });
  }

 private:
  const GumboElement& element() const { return node_->v.element; }
  const GumboAttribute* find(std::string_view attribute_name) const;

  const GumboNode* node_;
  std::string name_;
};

// The tree that a browser builds of a publisher's HTML, by Gumbo's HTML 5 parser. A text that would
// take undue time or memory loses its end.
class HtmlTree {
 public:
  // Whoever walks the tree goes no deeper than this, which is where Chromium stops nesting.
  static constexpr std::size_t depth_limit = 512;

  // The input is valid UTF-8.
  explicit HtmlTree(std::string_view html);

  // The <html> element.
  HtmlNode root() const { return HtmlNode{*root_}; }

 private:
  struct OverBudget {};

  void build(std::string_view html);
  void parse();

  TextRuns runs_;
  std::string source_;  // the tree points into it
  std::pmr::monotonic_buffer_resource arena_{32'768};
  std::size_t bytes_left_ = 0;
  GumboNode* root_ = nullptr;
};

}  // namespace serene
