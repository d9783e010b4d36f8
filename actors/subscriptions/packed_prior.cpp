#include "actors/subscriptions/packed_prior.hpp"

#include "model/private_name.hpp"
#include "net/signing/sealing.hpp"
#include "util/codec.hpp"
#include "util/compression.hpp"

namespace serene {
namespace {

// etcd takes 1.5 MB in a request.
constexpr std::size_t most_packed_bytes = 1'000'000;
// Far beyond any line of an import.
constexpr std::size_t most_plain_bytes = 64'000'000;

Result<PriorState> prior_in(const std::string& bytes) {
  const auto plain = decompressed(bytes, most_plain_bytes);
  if (!plain) return fail(ErrorCode::unavailable, "what the import gave is damaged");
  return attempt([&] { return decode<PriorState>(*plain); });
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
  if (!is_private_name(feed)) return prior_in(prior);
  return load_sealing_key(settings.secrets)
      .and_then([&](const SealingKey& key) { return key.open_bytes(prior); })
      .and_then(prior_in);
}

}  // namespace serene
