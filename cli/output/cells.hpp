#pragma once

#include <string>
#include <string_view>

#include "cli/output/text_table.hpp"
#include "messages/json.hpp"

// JSON values as people like to read them. A key's name says what kind of value it holds.
namespace serene {

// Null if the object lacks it.
const Json& member(const Json& object, std::string_view key);

// "next_poll_at" is "next poll".
std::string label_of(std::string_view key);

// Short, for a table: a time is "in 12m".
Cell brief_cell(std::string_view key, const Json& value, Time now);

// For a record: a time is "2026-01-31T08:12:00Z (in 12m)".
Cell full_cell(std::string_view key, const Json& value, Time now);

// "1,234,567".
std::string with_commas(std::int64_t number);

}  // namespace serene
