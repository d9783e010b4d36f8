#include "formats/html_parser.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <new>
#include <string>

#include "formats/references.hpp"
#include "formats/scan.hpp"

namespace serene {
namespace {

// libxml2 compares each attribute with all before it. Limiting the room for distinct names, to
// some thousands, keeps that from taking quadratic time.
constexpr std::size_t room_for_names = 8192;

// Inside an open body, libxml2 invents no paragraphs around text.
constexpr std::string_view opening = "<html><body>";

std::string_view view(const xmlChar* text) {
  return text == nullptr ? std::string_view{} : reinterpret_cast<const char*>(text);
}

const xmlChar* const* find_attribute(const xmlChar* const* attributes, std::string_view name) {
  for (; attributes != nullptr && *attributes != nullptr; attributes += 2) {
    if (view(*attributes) == name) return attributes;
  }
  return nullptr;
}

void append_character(std::string& html, std::string_view character) {
  for (const char byte : character) {
    if (!is_ascii(byte)) {
      html += byte;
    } else if (!is_forbidden_control(byte)) {
      html.append("&#").append(std::to_string(byte)).append(";");
    }
  }
}

// libxml2 reads HTML 4. This respells what it would otherwise read differently from a browser.
std::string as_html4(std::string_view rest) {
  std::string html;
  html.reserve(rest.size());
  while (true) {
    html += take_while(rest, [](char c) { return c != '&' && c != '<' && c != '\0' && c != '\f'; });
    if (rest.empty()) return html;
    if (take(rest, "&")) {
      append_character(html, take_reference(rest));
    } else if (take(rest, "<wbr>")) {
      html += "<wbr/>";
    } else if (take(rest, "<!-->")) {
      html += "<!---->";
    } else if (take(rest, "<")) {
      html += rest.empty() ? "&lt;" : "<";
    } else {
      if (rest.front() == '\f') html += ' ';
      rest.remove_prefix(1);
    }
  }
}

}  // namespace

bool HtmlTag::has(std::string_view attribute_name) const {
  return find_attribute(attributes, attribute_name) != nullptr;
}

std::string_view HtmlTag::attribute(std::string_view attribute_name) const {
  const auto* found = find_attribute(attributes, attribute_name);
  return found == nullptr ? std::string_view{} : view(found[1]);
}

HtmlParser::HtmlParser() : context_{nullptr, htmlFreeParserCtxt} {
  static std::once_flag initialised;
  std::call_once(initialised, xmlInitParser);

  htmlSAXHandler events{};
  events.startElement = [](void* data, const xmlChar* name, const xmlChar** attributes) {
    auto& self = *static_cast<HtmlParser*>(data);
    if (static_cast<std::size_t>(self.context_->nameNr) > depth_limit) self.stop();
    if (!self.stopped_) self.on_start({view(name), attributes});
  };

  context_.reset(
      htmlCreatePushParserCtxt(&events, this, nullptr, 0, nullptr, XML_CHAR_ENCODING_UTF8));
  if (!context_) throw std::bad_alloc{};
  htmlCtxtUseOptions(context_.get(), HTML_PARSE_RECOVER | HTML_PARSE_NOERROR |
                                         HTML_PARSE_NOWARNING | HTML_PARSE_NONET |
                                         HTML_PARSE_IGNORE_ENC);
  xmlDictSetLimit(context_->dict, room_for_names);
  // The number of </body> and </html> tags to ignore. Browsers read on after them too.
  context_->depth = std::numeric_limits<int>::max() / 2;
}

HtmlParser::~HtmlParser() = default;

void HtmlParser::read(std::string_view page) {
  const auto html = std::string{opening} + as_html4(page);
  htmlParseChunk(context_.get(), html.data(), static_cast<int>(html.size()), 1);
}

void HtmlParser::stop() {
  stopped_ = true;
  xmlStopParser(context_.get());
}

}  // namespace serene
