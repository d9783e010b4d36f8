#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/given.hpp"
#include "model/settings.hpp"

// The kinds of value that a setting may have.
namespace serene {

template <class T>
struct ValueKind {
  // Throws Failure (bad_config) with the place and what to write instead.
  std::function<T(const GivenValue&)> read;
  // As it could be given, or "" for none.
  std::function<std::string(const T&)> spell;
};

namespace kind {

// `wanted` completes "... must be", and `parse` gives the text in its usual form if it fits.
ValueKind<std::string> text(std::string_view wanted,
                            std::function<std::optional<std::string>(const std::string&)> parse);
ValueKind<std::string> text_that(std::string_view wanted,
                                 std::function<bool(const std::string&)> fits);
// Short, and of ASCII letters and the `others`.
ValueKind<std::string> word(std::string_view wanted, std::string_view others);

ValueKind<std::string> node_name();
ValueKind<std::string> host_name();
ValueKind<std::string> contact();
// Fit to go between brackets in User-Agent and between quotes in Signature-Agent.
ValueKind<std::string> url_for_header();
ValueKind<std::string> origin();
ValueKind<std::string> url();
ValueKind<std::string> url_prefix();
ValueKind<std::string> network();
ValueKind<std::string> name_server();
ValueKind<std::string> published_address();
// "any" is read as "".
ValueKind<std::string> local_address();

ValueKind<Duration> duration(Duration least, Duration most = 3650 * one_day);
ValueKind<bool> on_or_off();
// One or more.
ValueKind<std::uint32_t> count();
ValueKind<std::uint64_t> size(std::uint64_t least = 1);
ValueKind<std::filesystem::path> path();
ValueKind<Endpoint> endpoint();
ValueKind<std::vector<std::string>> list_of(const ValueKind<std::string>& item);

// One of two words, in any letter case.
ValueKind<std::string> either_word(std::string_view first, std::string_view second);

template <class T>
ValueKind<T> either(std::string_view first, T if_first, std::string_view second, T if_second) {
  return {[=](const GivenValue& given) {
            return either_word(first, second).read(given) == first ? if_first : if_second;
          },
          [=](const T& value) { return std::string{value == if_first ? first : second}; }};
}

template <class T>
ValueKind<std::optional<T>> optional(const ValueKind<T>& present) {
  return {present.read,
          [present](const std::optional<T>& value) { return value ? present.spell(*value) : ""; }};
}

}  // namespace kind
}  // namespace serene
