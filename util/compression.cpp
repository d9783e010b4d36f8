#include "util/compression.hpp"

#include <zstd.h>

#include "util/handles.hpp"

namespace serene {

std::string compressed(std::string_view plain) {
  thread_local const Owned<ZSTD_CCtx, ZSTD_freeCCtx> context{ZSTD_createCCtx()};
  if (!context) throw std::bad_alloc{};
  std::string frame(ZSTD_compressBound(plain.size()), '\0');
  const auto size = ZSTD_compressCCtx(context.get(), frame.data(), frame.size(), plain.data(),
                                      plain.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc{};
  return frame.substr(0, size);
}

std::optional<std::string> decompressed(std::string_view frame, std::size_t most_bytes) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > most_bytes) return std::nullopt;
  std::string plain(size, '\0');
  if (ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size()) != plain.size())
    return std::nullopt;
  return plain;
}

}  // namespace serene
