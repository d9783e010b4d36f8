#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

// Small steps for reading text from the front. Each `take` shortens `rest` by what it took.
namespace serene {

constexpr bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

constexpr bool is_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

constexpr bool is_space(char letter) {
  return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

constexpr bool is_quote(char letter) {
  return letter == '"' || letter == '\'';
}

constexpr bool is_ascii(char letter) {
  return static_cast<unsigned char>(letter) < 0x80;
}

// Those that neither XML nor HTML may hold, which leaves out tab and the line breaks.
constexpr bool is_forbidden_control(char letter) {
  return static_cast<unsigned char>(letter) < 0x20 && letter != '\t' && letter != '\n' &&
         letter != '\r';
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

constexpr bool take(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

template <class Predicate>
constexpr std::string_view take_while(std::string_view& rest, Predicate wanted) {
  std::size_t length = 0;
  while (length < rest.size() && wanted(rest[length])) ++length;
  const auto taken = rest.substr(0, length);
  rest.remove_prefix(length);
  return taken;
}

// Takes up to and including `end`, or everything if there is none. Gives what came before `end`.
constexpr std::string_view take_through(std::string_view& rest, std::string_view end) {
  const auto taken = rest.substr(0, rest.find(end));
  rest.remove_prefix(std::min(rest.size(), taken.size() + end.size()));
  return taken;
}

// Lines end with LF, CRLF or CR.
constexpr std::string_view take_line(std::string_view& rest) {
  const auto line = take_while(rest, [](char letter) { return letter != '\n' && letter != '\r'; });
  take(rest, "\r");
  take(rest, "\n");
  return line;
}

// Nothing unless the text is all digits.
inline std::optional<std::uint64_t> whole_number(std::string_view text, int base = 10) {
  std::uint64_t number = 0;
  const auto* const begin = text.data();
  const auto* const end = begin + text.size();
  const auto result = std::from_chars(begin, end, number, base);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return number;
}

}  // namespace serene
