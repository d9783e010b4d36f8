#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "formats/feed/feed.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

// The hashes that keys, fingerprints and revisions are made of. They are stored, and never change.
namespace serene {

// The result depends on the order. Keys are made of these, so it must never change.
inline std::uint64_t combined(std::initializer_list<std::uint64_t> values) {
  std::uint64_t hash = 0;
  for (const auto value : values) {
    hash = (std::rotl(hash, 27) ^ value) * 0x9E3779B97F4A7C15 + 1;
    hash ^= hash >> 32;
  }
  return hash;
}

inline std::uint64_t hash_of(std::string_view text) {
  return text.empty() ? 0 : stable_hash(text);
}

inline std::uint32_t short_hash_of(std::string_view text) {
  return static_cast<std::uint32_t>(hash_of(text));
}

// Publishers flip between http and https without meaning anything by it.
inline std::uint64_t hash_of_link(std::string_view link) {
  if (!take(link, "https://")) take(link, "http://");
  return hash_of(link);
}

// The query of a media URL is often a signature that changes with every request.
inline std::uint64_t hash_of_file(std::string_view url) {
  return hash_of_link(url.starts_with("magnet:") ? url : url.substr(0, url.find('?')));
}

// A link's query or fragment may hold a token that changes with every request.
inline std::uint64_t hash_of_page(std::string_view link) {
  return hash_of_link(link.starts_with("magnet:") ? link
                                                  : link.substr(0, link.find_first_of("?#")));
}

inline std::string in_hex(std::uint64_t hash) {
  return fmt::format("{:016x}", hash);
}

// Of an item's summary, content and enclosures.
inline std::uint64_t hash_of_body(const Item& item) {
  std::uint64_t body = 0;
  if (!item.summary.text.empty() || !item.content.text.empty()) {
    body = combined({hash_of(item.summary.text), hash_of(item.content.text)});
  }
  for (const auto& file : item.enclosures) body = combined({body, hash_of_file(file.url)});
  return body;
}

}  // namespace serene
