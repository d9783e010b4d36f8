#include "messages/json.hpp"

#include "util/text.hpp"

namespace serene {

std::vector<std::string> split_names(std::string_view list) {
  std::vector<std::string> names;
  while (!list.empty()) {
    const auto name = list.substr(0, list.find(','));
    if (names.emplace_back(trimmed(name)).ends_with('_')) names.back().pop_back();
    list.remove_prefix(std::min(name.size() + 1, list.size()));
  }
  return names;
}

Json object_for(std::size_t members) {
  auto object = Json::object();
  object.get_ref<Json::object_t&>().reserve(members);
  return object;
}

Json or_null(const std::string& text) {
  return text.empty() ? Json{} : Json(text);
}

Json in_seconds(Duration duration) {
  if (duration % 1s == 0ms) return duration / 1s;
  return std::chrono::duration<double>{duration}.count();
}

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace serene
