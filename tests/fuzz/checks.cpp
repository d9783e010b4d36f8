#include "tests/fuzz/checks.hpp"

#include <unicode/utf8.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene::fuzz {
namespace {

bool is_listed(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    if (take_through(list, " ") == word) return true;
  }
  return false;
}

bool is_safe_element(std::string_view name) {
  return is_listed(
      name,
      "a abbr audio b bdi blockquote br caption cite code dd del details dfn div dl dt em "
      "figcaption figure h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q rp rt ruby s samp "
      "small source span strike strong sub summary sup table tbody td tfoot th thead time tr tt u "
      "ul var video wbr bdo math maction merror mfrac mi mmultiscripts mn mo mover mpadded "
      "mphantom mprescripts mroot mrow ms mspace msqrt mstyle msub msubsup msup mtable mtd mtext "
      "mtr munder munderover semantics");
}

bool is_safe_attribute(std::string_view name, std::string_view value) {
  if (contains(value, "<")) return false;
  if (name == "href" &&
      is_listed(lower_case(value.substr(0, value.find(':'))), "mailto tel magnet")) {
    return contains(value, ":");
  }
  if (name == "id" || (name == "href" && take(value, "#"))) return value.starts_with("sb-");
  if (name == "class") return value.starts_with("lang") && !contains(value, " ");
  if (name == "src" && value.starts_with("data:image/"))
    return !value.starts_with("data:image/svg");
  if (name == "srcset") return is_link_or_missing(take_through(value, " "));
  if (is_listed(name, "href src cite poster")) return !value.empty() && is_link_or_missing(value);
  return is_listed(
      name,
      "alt colspan datetime dir height preload reversed rowspan scope start title "
      "type width open sizes display displaystyle scriptlevel mathvariant linethickness form fence "
      "separator stretchy symmetric largeop movablelimits accent accentunder columnspan");
}

bool has_safe_attributes(std::string_view rest) {
  while (!rest.empty()) {
    take(rest, "controls ");
    const auto name = take_through(rest, "=\"");
    if (!contains(rest, "\"") || !is_safe_attribute(name, take_through(rest, "\""))) return false;
    if (!rest.empty() && !take(rest, " ")) return false;
  }
  return true;
}

}  // namespace

void require(bool holds, std::string_view rule, std::string_view text) {
  if (!holds) throw std::logic_error{std::string{rule} + ": " + printable(text)};
}

bool is_utf8(std::string_view text) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  UChar32 code = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): ICU's macro
  for (std::size_t at = 0; at < text.size() && code >= 0;) U8_NEXT(bytes, at, text.size(), code);
  return code >= 0;
}

bool is_one_line(std::string_view text) {
  const auto is_control = [](unsigned char byte) { return byte < ' '; };
  return is_utf8(text) && text == trimmed(text) && std::ranges::none_of(text, is_control);
}

bool is_link_or_missing(std::string_view url) {
  if (url.empty()) return true;
  const auto is_visible = [](unsigned char byte) { return byte > ' ' && byte < 0x7F; };
  return (take(url, "http://") || take(url, "https://")) && !url.empty() &&
         std::ranges::all_of(url, is_visible);
}

bool is_safe_html(std::string_view html) {
  if (!is_utf8(html) || std::ranges::any_of(html, is_forbidden_control)) return false;
  std::vector<std::string_view> open;
  while (contains(html, "<")) {
    take_through(html, "<");
    if (!contains(html, ">")) return false;
    auto tag = take_through(html, ">");
    if (take(tag, "/")) {
      if (open.empty() || open.back() != tag) return false;
      open.pop_back();
      continue;
    }
    const auto name = take_through(tag, " ");
    if (!is_safe_element(name) || !has_safe_attributes(tag)) return false;
    if (!is_listed(name, "br hr img source wbr")) open.push_back(name);
  }
  return open.empty();
}

}  // namespace serene::fuzz
