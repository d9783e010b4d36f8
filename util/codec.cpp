#include "util/codec.hpp"

#include <array>

namespace serene {
namespace {

constexpr unsigned more_follows = 0x80;

using Varint = std::array<char, 10>;

[[noreturn]] void refuse() {
  throw Failure{ErrorCode::unavailable, "a stored record or a message is damaged"};
}

// Writes a number in groups of seven bits, lowest first, and gives how many bytes that took.
std::size_t write_varint(std::uint64_t value, Varint& bytes) {
  std::size_t size = 0;
  for (; value >= more_follows; value >>= 7)
    bytes[size++] = static_cast<char>(value | more_follows);
  bytes[size++] = static_cast<char>(value);
  return size;
}

}  // namespace

void Encoder::put_varint(std::uint64_t value) {
  if (value < more_follows) return bytes_.push_back(static_cast<char>(value));
  Varint number{};
  bytes_.append(number.data(), write_varint(value, number));
}

// Leaves one byte for the record's length, which is enough for most.
std::size_t Encoder::begin_record() {
  bytes_.push_back(0);
  return bytes_.size();
}

void Encoder::end_record(std::size_t start) {
  Varint length{};
  const auto size = write_varint(bytes_.size() - start, length);
  bytes_[start - 1] = length.front();
  if (size > 1) bytes_.insert(start, &length[1], size - 1);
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
