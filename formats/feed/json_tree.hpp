#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "util/error.hpp"

namespace serene {

// Reads a publisher's JSON, and forgives the usual slips. Its errors are causes that start with
// "it".
Result<nlohmann::json> read_json(std::string text);

// A value within such a document. What is missing, or of another type, is null or empty.
class JsonValue {
 public:
  explicit JsonValue(const nlohmann::json& value) : value_{&value} {}

  bool is_object() const { return value_->is_object(); }
  bool is_array() const { return value_->is_array(); }
  bool is_string() const { return value_->is_string(); }

  JsonValue operator[](std::string_view name) const;
  JsonValue first() const;
  std::vector<JsonValue> elements() const;
  // Trimmed. Publishers also write IDs and sizes as numbers.
  std::string text() const;

 private:
  const nlohmann::json* value_;
};

}  // namespace serene
