#include "formats/text/links.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/text/cleanup.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// Every relative link repeats its base, so a long one would let a small feed fill the memory.
constexpr std::size_t longest_base = 1024;

bool is_visible_ascii(char letter) {
  return letter > ' ' && letter < '\x7F';
}

std::string in_visible_ascii(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    result += is_visible_ascii(letter) ? std::string{letter}
                                       : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return result;
}

// With its "#".
std::string_view fragment_of(std::string_view link) {
  return link.substr(std::min(link.find('#'), link.size()));
}

// Nearly every link is, and parsing them all would take longer than parsing the feed.
bool is_ready_for_use(std::string_view link) {
  if (!take(link, "https://") && !take(link, "http://")) return false;
  return !link.empty() && (is_letter(link.front()) || is_digit(link.front())) &&
         std::ranges::all_of(link, [](char letter) { return is_visible_ascii(letter); });
}

Result<Url> resolve(std::string_view reference, const BaseUrl& base) {
  // Browsers ignore line breaks and tabs inside a link.
  std::string link{trimmed(reference)};
  std::erase_if(link, [](char letter) { return letter != ' ' && is_space(letter); });
  return base ? base->resolve(link) : Url::parse(link);
}

}  // namespace

std::string absolute_url(std::string_view reference, const BaseUrl& base) {
  if (is_ready_for_use(reference)) return std::string{reference};
  reference = without_padding(reference);
  if (reference.empty() || is_ready_for_use(reference)) return std::string{reference};
  const auto url = resolve(reference, base);
  if (!url) return {};
  return url->text() + in_visible_ascii(fragment_of(reference));
}

std::string in_normal_form(std::string link) {
  if (!contains(link, "/.")) return link;
  const auto url = Url::parse(link);
  return url ? url->origin().append(url->target()).append(fragment_of(link)) : link;
}

std::string magnet_link(std::string_view reference) {
  reference = trimmed(reference);
  constexpr std::string_view start = "magnet:?";
  if (!equals_ignoring_case(reference.substr(0, start.size()), start)) return {};
  return std::string{start} + in_visible_ascii(reference.substr(start.size()));
}

BaseUrl base_url(std::string_view reference, const BaseUrl& outer) {
  auto url = resolve(reference, outer);
  if (!url || url->text().size() > longest_base) return outer;
  return std::make_shared<const Url>(std::move(*url));
}

}  // namespace serene
