#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "util/error.hpp"
#include "util/time.hpp"
#include "util/url.hpp"

// The one encoding of stored records and of messages between nodes. A struct is its length and then
// its fields, so a reader can pass over those it does not know and default those it misses.
namespace serene {

template <class T>
concept Record = requires(T value) { value.fields(); };

template <class T>
concept KeepsUnknownFields = requires(T value) { value.unknown_fields; };

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

class Encoder {
 public:
  std::string take() { return std::move(bytes_); }

  void put(Number auto value) { put_varint(static_cast<std::uint64_t>(value)); }
  void put(double value) { put(std::bit_cast<std::uint64_t>(value)); }
  void put(Duration value) { put(value.count()); }
  void put(Time value) { put(value.time_since_epoch()); }

  void put(const Url& url) { put(url.text()); }

  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }

  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <class T>
  void put(const Result<T>& result) {
    put(result.has_value());
    result ? put(*result) : put(result.error());
  }

  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values) put(value);
  }

  template <class Key, class Value>
  void put(const std::map<Key, Value>& values) {
    put(values.size());
    for (const auto& [key, value] : values) {
      put(key);
      put(value);
    }
  }

  template <Record T>
  void put(const T& record) {
    const auto start = begin_record();
    std::apply([&](const auto&... field) { (put(field), ...); }, record.fields());
    if constexpr (KeepsUnknownFields<T>) bytes_ += record.unknown_fields.bytes();
    end_record(start);
  }

 private:
  void put_varint(std::uint64_t value);
  std::size_t begin_record();
  void end_record(std::size_t start);

  std::string bytes_;
};

// Throws Failure on damaged input, and never reads past it.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_{bytes} {}

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  template <Number T>
  void get(T& value) {
    value = static_cast<T>(varint());
  }

  void get(double& value) { value = std::bit_cast<double>(varint()); }
  void get(Duration& value);
  void get(Time& value) { value = Time{next<Duration>()}; }
  void get(Url& url);
  void get(std::string& text) { text = sized_bytes(); }

  template <class T>
  void get(std::optional<T>& value) {
    value = next<bool>() ? std::optional<T>{next<T>()} : std::nullopt;
  }

  template <class T>
  void get(Result<T>& result) {
    result = next<bool>() ? Result<T>{next<T>()} : fail(next<Error>());
  }

  template <class T>
  void get(std::vector<T>& values) {
    values.clear();
    constexpr std::uint64_t most_reserved = 1024;  // a damaged count must not take the memory
    auto count = varint();
    values.reserve(std::min(count, most_reserved));
    for (; count > 0; --count) values.push_back(next<T>());
  }

  template <class Key, class Value>
  void get(std::map<Key, Value>& values) {
    for (auto count = varint(); count > 0; --count) get(values[next<Key>()]);
  }

  template <Record T>
  void get(T& record) {
    Decoder body{sized_bytes()};
    std::apply([&](auto&... field) { ((body.rest_.empty() ? void() : body.get(field)), ...); },
               record.fields());
    if constexpr (KeepsUnknownFields<T>) record.unknown_fields = UnknownFields{body.rest_};
  }

  std::uint64_t varint();
  std::string_view sized_bytes();

  std::string_view rest_;
};

template <class T>
std::string encode(const T& value) {
  Encoder encoder;
  encoder.put(value);
  return encoder.take();
}

template <class T>
T decode(std::string_view bytes) {
  return Decoder{bytes}.next<T>();
}

}  // namespace serene
