#include "messages/json_schema.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

#include "util/handles.hpp"

namespace serene {

Json Schemas::define(const std::string& name, Json schema) {
  defined_.emplace(name, std::move(schema));
  return {{"$ref", "#/components/schemas/" + name}};
}

Json Schemas::one_of(const std::vector<std::string_view>& texts) {
  std::vector<std::string_view> distinct;
  for (const auto text : texts) {
    if (std::ranges::count(distinct, text) == 0) distinct.push_back(text);
  }
  return {{"enum", distinct}};
}

std::string Schemas::name_of_type(const std::type_info& type) {
  const Owned<char, std::free> full{abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr)};
  const std::string name = full.get();
  return name.substr(name.rfind(':') + 1);
}

Json Schemas::nullable(Json schema) {
  if (!schema.contains("type")) return {{"oneOf", Json::array({schema, {{"type", "null"}}})}};
  schema["type"] = Json::array({schema["type"], "null"});
  return schema;
}

}  // namespace serene
