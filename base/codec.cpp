#include "base/codec.hpp"

namespace serene {
namespace {

constexpr unsigned more_follows = 0x80;

[[noreturn]] void refuse() {
  throw Failure{ErrorCode::unavailable, "a stored record or a message is damaged"};
}

}  // namespace

std::string Encoder::varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= more_follows; value >>= 7) bytes += static_cast<char>(value | more_follows);
  bytes += static_cast<char>(value);
  return bytes;
}

std::uint64_t Decoder::varint() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    value |= std::uint64_t{byte & (more_follows - 1)} << shift;
    if (byte < more_follows) return value;
  }
  refuse();
}

std::string_view Decoder::sized_bytes() {
  const auto size = varint();
  if (size > rest_.size()) refuse();
  const auto bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

void Decoder::get(Duration& value) {
  // Keeps sums of decoded times far from overflow.
  constexpr Duration longest = 2 * end_of_time.time_since_epoch();
  value = Duration{next<Duration::rep>()};
  if (value > longest || value < -longest) refuse();
}

void Decoder::get(Url& url) {
  const auto text = sized_bytes();
  url = text.empty() ? Url{} : value_or_throw(Url::parse(text));
}

}  // namespace serene
