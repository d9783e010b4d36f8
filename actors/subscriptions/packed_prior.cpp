#include "actors/subscriptions/packed_prior.hpp"

#include <zstd.h>

#include "model/private_name.hpp"
#include "net/signing/sealing.hpp"
#include "util/codec.hpp"
#include "util/handles.hpp"

namespace serene {
namespace {

// etcd takes 1.5 MB in a request.
constexpr std::size_t most_packed_bytes = 1'000'000;
// Far beyond any line of an import.
constexpr std::size_t most_plain_bytes = 64'000'000;

std::string compressed(std::string_view plain) {
  thread_local const Owned<ZSTD_CCtx, ZSTD_freeCCtx> context{ZSTD_createCCtx()};
  if (!context) throw std::bad_alloc{};
  std::string bytes(ZSTD_compressBound(plain.size()), '\0');
  const auto size = ZSTD_compressCCtx(context.get(), bytes.data(), bytes.size(), plain.data(),
                                      plain.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc{};
  return bytes.substr(0, size);
}

Result<PriorState> decompressed(const std::string& bytes) {
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  std::string plain(size > most_plain_bytes ? 0 : size, '\0');
  if (ZSTD_decompress(plain.data(), plain.size(), bytes.data(), bytes.size()) != plain.size())
    return fail(ErrorCode::unavailable, "what the import gave is damaged");
  return attempt([&] { return decode<PriorState>(plain); });
}

}  // namespace

std::string packed(const PriorState& prior, const Url& feed, const Settings& settings) {
  const auto plain = encode(prior);
  if (plain == encode(PriorState{})) return "";
  auto bytes = compressed(plain);
  if (bytes.size() > most_packed_bytes) {
    throw Failure{ErrorCode::too_large,
                  "known_ids take more than 1 MB even when compressed; give only the newest"};
  }
  if (!is_private_name(feed)) return bytes;
  return value_or_throw(load_sealing_key(settings.secrets)).seal_bytes(bytes);
}

Result<PriorState> unpacked(const std::string& prior, const Url& feed, const Settings& settings) {
  if (prior.empty()) return PriorState{};
  if (!is_private_name(feed)) return decompressed(prior);
  return load_sealing_key(settings.secrets)
      .and_then([&](const SealingKey& key) { return key.open_bytes(prior); })
      .and_then(decompressed);
}

}  // namespace serene
