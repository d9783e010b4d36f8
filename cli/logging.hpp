#pragma once

#include <spdlog/formatter.h>

#include <memory>
#include <string>
#include <string_view>

namespace serene {

// The text with the query of each URL in it as "?...", since a query may hold a token.
std::string without_queries(std::string_view text);

// Writes a line of the log as its time, its level and its message without queries.
std::unique_ptr<spdlog::formatter> log_formatter();

}  // namespace serene
