#include "formats/html/page_scanner.hpp"

#include <algorithm>
#include <utility>

#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::size_t longest_tag = 4096;

// The first word of an attribute's value.
std::string_view value_in(std::string_view tag, std::string_view name_and_equals) {
  const auto at = tag.find(name_and_equals);
  if (at == nowhere || !is_space(tag[at - 1])) return {};
  tag.remove_prefix(at + name_and_equals.size());
  take_while(tag, is_quote);
  return tag.substr(0, tag.find_first_of("\"' \t\r\n"));
}

bool gives_image(std::string_view tag) {
  const auto quotes = [tag](char mark) { return std::ranges::count(tag, mark); };
  // A ">" within quotes does not end the tag.
  if (!tag.starts_with("<meta") || quotes('"') % 2 != 0 || quotes('\'') % 2 != 0) return false;
  if (value_in(tag, "property=") != "og:image" && value_in(tag, "name=") != "og:image")
    return false;
  auto url = value_in(tag, "content=");
  const bool is_link = take(url, "https://") || take(url, "http://") || take(url, "/");
  return is_link && !url.empty() && std::ranges::all_of(url, is_ascii);
}

}  // namespace

bool PageScanner::has_passed_image(std::string_view piece) {
  const auto text = std::exchange(unread_, {}) + lower_case(piece);
  std::string_view rest = text;
  while (true) {
    const auto start = rest.find(awaited_.empty() ? "<" : awaited_);
    if (start == nowhere) {
      unread_ = rest.substr(rest.size() - std::min(rest.size(), awaited_.size()));
      return false;
    }
    rest.remove_prefix(start);
    if (take(rest, std::exchange(awaited_, {})) && !rest.starts_with('<')) continue;
    if (take(rest, "<!--")) {
      awaited_ = "-->";
      continue;
    }
    const auto tag = rest.substr(0, rest.substr(0, longest_tag).find('>'));
    if (tag.size() == rest.size() && rest.size() < longest_tag) {
      unread_ = rest;
      return false;
    }
    if (tag.size() < longest_tag && gives_image(tag)) return true;
    if (tag.starts_with("<script")) awaited_ = "</script";
    if (tag.starts_with("<style")) awaited_ = "</style";
    rest.remove_prefix(std::min(tag.size(), longest_tag));
  }
}

}  // namespace serene
