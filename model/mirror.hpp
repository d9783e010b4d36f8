#pragma once

#include <cstdint>
#include <string>

#include "model/promises.hpp"
#include "util/fields.hpp"

namespace serene {

// A feed's document as the mirror serves it.
struct MirroredDocument {
  // Its links may have grown.
  static constexpr std::size_t most_bytes = 4 * promised::feed_bytes;

  std::uint64_t digest = 0;
  std::size_t size = 0;  // uncompressed
  std::string content_type;
  std::string compressed;
  SERENE_RECORD(digest, size, content_type, compressed)
};

// How long the mirror serves the document of a feed that fails, and keeps a feed that nobody reads.
constexpr Duration mirror_patience = 3 * one_day;
constexpr Duration mirror_lifetime = 30 * one_day;

}  // namespace serene
