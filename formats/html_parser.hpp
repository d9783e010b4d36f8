#pragma once

#include <libxml/HTMLparser.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace serene {

// A start tag, valid during the call that receives it. Names are in lower case.
struct HtmlTag {
  std::string_view name;
  const xmlChar* const* attributes = nullptr;

  bool has(std::string_view attribute_name) const;
  std::string_view attribute(std::string_view attribute_name) const;
};

// Finds the tags of a page with libxml2's HTML parser, with bounds on the work that a document can
// cause. It builds no tree: derive from it and take the start tags. Input is valid UTF-8.
class HtmlParser {
 public:
  // Reading stops at an element nested deeper than this.
  static constexpr std::size_t depth_limit = 512;

  HtmlParser();
  HtmlParser(const HtmlParser&) = delete;
  HtmlParser& operator=(const HtmlParser&) = delete;
  virtual ~HtmlParser();

  void read(std::string_view page);

 protected:
  virtual void on_start(const HtmlTag& tag) = 0;

  // No event follows.
  void stop();

 private:
  std::unique_ptr<htmlParserCtxt, decltype(&htmlFreeParserCtxt)> context_;

  bool stopped_ = false;
};

}  // namespace serene
