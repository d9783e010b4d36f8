#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace serene {

// Letter case and white space here are ASCII's, as in the protocols.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
bool equals_ignoring_case(std::string_view left, std::string_view right);
std::string_view trimmed(std::string_view text);

// Safe for a terminal or a log line: control characters and stray bytes become escapes.
std::string printable(std::string_view text);
// The same between double quotes, which the text cannot close.
std::string in_quotes(std::string_view text);

// The same on every machine and in every release, so it may be stored.
std::uint64_t stable_hash(std::string_view bytes);

}  // namespace serene
