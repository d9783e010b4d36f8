#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/event.hpp"

// The JSON that outside programs depend on. Fields may be added, never renamed.
namespace serene {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text);
Json or_null(const std::optional<Time>& time);

Json to_json(const Entry& entry);
Json to_json(const Event& event);
Json to_json(const Error& error);

// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json);

}  // namespace serene
