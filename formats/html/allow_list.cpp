#include "formats/html/allow_list.hpp"

#include <unordered_map>

#include "formats/text/scan.hpp"

namespace serene {
namespace {

using Table = std::unordered_map<std::string_view, AllowedElement>;

Table make_table() {
  using enum Layout;
  Table table;
  const auto keep = [&table](Layout layout, std::string_view names,
                             const std::vector<std::string_view>& attributes = {}) {
    while (!names.empty()) {
      const auto name = take_through(names, " ");
      table[name] = {name, layout, attributes};
    }
  };
  const auto rename = [&table](std::string_view names, std::string_view plainer) {
    while (!names.empty()) table[take_through(names, " ")] = table.at(plainer);
  };
  keep(phrase, "b bdi bdo cite code del dfn em i ins kbd mark rp rt ruby s samp small span");
  keep(phrase, "strike strong sub sup tt u var wbr");
  keep(block, "br caption dd div dl dt figcaption figure h1 h2 h3 h4 h5 h6 hr li");
  keep(block, "p pre summary table tbody tfoot thead tr ul");
  keep(phrase, "a", {"href", "title"});
  keep(phrase, "abbr", {"title"});
  keep(phrase, "img", {"alt", "title", "width", "height"});
  keep(phrase, "q", {"cite"});
  keep(phrase, "source", {"src", "type"});
  keep(phrase, "time", {"datetime"});
  keep(block, "audio", {"src"});
  keep(block, "blockquote", {"cite"});
  keep(block, "details", {"open"});
  keep(block, "ol", {"start", "reversed", "type"});
  keep(block, "td", {"colspan", "rowspan"});
  keep(block, "th", {"colspan", "rowspan", "scope"});
  keep(block, "video", {"src", "poster", "width", "height"});
  // Landmarks such as <main> and <nav> would confuse those of the page that shows the entry.
  rename("address article aside center dialog fieldset footer form header hgroup legend", "div");
  rename("main marquee nav search section", "div");
  rename("dir menu", "ul");
  rename("listing plaintext xmp", "pre");
  return table;
}

}  // namespace

const AllowedElement* allowed_element(std::string_view name) {
  static const auto table = make_table();
  const auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

}  // namespace serene
