#include "formats/links.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "formats/prose.hpp"
#include "formats/scan.hpp"

namespace serene {
namespace {

// Every relative link repeats its base, so a long one would let a small feed fill the memory.
constexpr std::size_t longest_base = 1024;

bool is_visible_ascii(char letter) {
  return letter > ' ' && letter < '\x7F';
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
  auto link = url->text();
  for (const char letter : reference.substr(std::min(reference.find('#'), reference.size()))) {
    link += is_visible_ascii(letter) ? std::string{letter}
                                     : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return link;
}

BaseUrl base_url(std::string_view reference, const BaseUrl& outer) {
  auto url = resolve(reference, outer);
  if (!url || url->text().size() > longest_base) return outer;
  return std::make_shared<const Url>(std::move(*url));
}

}  // namespace serene
