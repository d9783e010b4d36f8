#include "formats/lists/prefixed.hpp"

#include "formats/text/charset.hpp"
#include "formats/text/cleanup.hpp"
#include "formats/text/markup.hpp"
#include "formats/text/scan.hpp"
#include "formats/xml/tags.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace serene {
namespace {

// These two give views of the text.
std::vector<std::string_view> urls_in_opml(std::string_view rest) {
  std::vector<std::string_view> urls;
  while (const auto tag = take_tag(rest)) {
    if (!equals_ignoring_case(tag->name, "outline")) continue;
    auto url = tag->attribute("xmlUrl").value_or("");
    if (url.empty() && is_one_of(lower_case(tag->attribute("type").value_or("")), {"rss", "atom"}))
      url = tag->attribute("url").value_or("");
    if (!url.empty()) urls.push_back(url);
  }
  return urls;
}

std::vector<std::string_view> urls_in_list(std::string_view rest) {
  std::vector<std::string_view> urls;
  while (!rest.empty()) {
    auto line = without_padding(take_line(rest));
    if (line.empty() || line.starts_with('#')) continue;
    // Newsboat quotes a URL that has spaces.
    urls.push_back(take(line, "\"") ? take_through(line, "\"")
                                    : take_while(line, std::not_fn(is_space)));
  }
  return urls;
}

}  // namespace

Result<PrefixedList> with_prefix(std::string_view bytes, std::string_view prefix) {
  const auto listed = parse_subscriptions(bytes);
  if (!listed) return fail(listed.error());
  if (std::ranges::any_of(*listed, [](const auto& each) { return each.text.starts_with('{'); }))
    return fail(ErrorCode::bad_file, "it is JSON Lines; give OPML, or one URL a line");
  const auto text = to_utf8(std::string{bytes}, {});
  const bool is_markup = is_opml(text);
  std::string written{prefix};
  if (is_markup) append_escaped(written.erase(), prefix);

  PrefixedList list;
  std::size_t line = 1;
  std::string_view rest = text;
  for (const auto given : is_markup ? urls_in_opml(text) : urls_in_list(text)) {
    const auto before = rest.substr(0, given.data() - rest.data());
    rest.remove_prefix(before.size() + given.size());
    line += std::ranges::count(before, '\n');
    list.text += before;
    const bool is_done = given.starts_with(written);
    const auto url = Url::from_pasted(given);
    if (is_done || !url) {
      list.text += given;
      if (!is_done) list.lines_left.push_back(line);
      continue;
    }
    list.text += written + (Url::parse(given) ? std::string{given} : url->text());
    ++list.prefixed;
  }
  list.text += rest;
  // The declaration may name another charset.
  if (const auto start = list.text.find("<?xml "); is_markup && start == list.text.find('<'))
    list.text.replace(start, list.text.find('>', start) - start,
                      R"(<?xml version="1.0" encoding="UTF-8"?)");
  return list;
}

}  // namespace serene
