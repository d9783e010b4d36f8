#pragma once

#include <array>
#include <string_view>
#include <type_traits>

namespace serene {

// An enumeration whose `names_of(E{})` lists the names that programs see, in its order.
template <class E>
concept NamedEnum = std::is_enum_v<E> && requires { names_of(E{}); };

// A value that a newer release has added is "unknown".
constexpr std::string_view name_of(NamedEnum auto value) {
  const auto names = names_of(value);
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names[index] : "unknown";
}

template <class... Names>
constexpr std::array<std::string_view, sizeof...(Names)> named(Names... names) {
  return {names...};
}

}  // namespace serene
