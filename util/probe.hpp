#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <string_view>

// A probe marks a rare branch, so that the simulation can show that it gets there.
namespace serene {

// How often each was reached. Every probe in the program is listed before `main` starts.
inline std::map<std::string_view, std::atomic<std::size_t>>& probes() {
  static std::map<std::string_view, std::atomic<std::size_t>> all;
  return all;
}

template <std::size_t Size>
struct ProbeName {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): the type of a string literal
  constexpr ProbeName(const char (&literal)[Size]) { std::copy_n(literal, Size, text.begin()); }
  std::array<char, Size> text{};
};

template <ProbeName Name>
inline std::atomic<std::size_t>& times_reached = probes()[Name.text.data()];

template <ProbeName Name>
void probe(bool reached = true) {
  if (reached) ++times_reached<Name>;
}

}  // namespace serene
