#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <variant>
#include <vector>

#include "messages/commands/views.hpp"
#include "util/codec.hpp"

// Turns views into the JSON that outside programs depend on. Only the command line and the HTTP API
// do this: nodes exchange the views themselves.
namespace serene {

using Json = nlohmann::ordered_json;

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Parts>
constexpr bool is_a<Template<Parts...>, Template> = true;

template <class T>
concept ShownAsView = requires(T value) { view_of(value); };

// Splits the text that SERENE_FIELDS keeps. A name that is a keyword of C++ loses its last "_".
std::vector<std::string> split_names(std::string_view list);

// Calls `visit` with the name and the value of each field.
template <Record T>
void for_each_field(const T& record, const auto& visit) {
  static const auto names = split_names(T::field_names());
  auto name = names.begin();
  std::apply([&](const auto&... field) { (visit(*name++, field), ...); }, record.fields());
}

// An object that outgrows its room copies all its members, however large they are.
Json object_for(std::size_t members);
Json or_null(const std::string& text);
// A whole number where that is exact.
Json in_seconds(Duration duration);

template <class T>
Json json_of(const T& value);

template <const std::string_view& text>
Json json_of(const Constant<text>& /*constant*/) {
  return text;
}

inline Json json_of(const Yes& /*yes*/) {
  return true;
}

template <class T>
void add_member(Json& object, const std::string& name, const T& value) {
  if constexpr (is_a<T, Omitted>) {
    if (value) add_member(object, name, *value);
  } else if constexpr (is_a<T, Inlined>) {
    for_each_field(value,
                   [&](const auto& inner, const auto& field) { add_member(object, inner, field); });
  } else {
    object[name] = json_of(value);
  }
}

template <class T>
Json json_of(const T& value) {
  if constexpr (ShownAsView<T>) {
    return json_of(view_of(value));
  } else if constexpr (Record<T>) {
    auto object = object_for(std::tuple_size_v<decltype(value.fields())>);
    for_each_field(value,
                   [&](const auto& name, const auto& field) { add_member(object, name, field); });
    return object;
  } else if constexpr (is_a<T, std::variant>) {
    return std::visit([](const auto& chosen) { return json_of(chosen); }, value);
  } else if constexpr (is_a<T, std::optional>) {
    return value ? json_of(*value) : Json{};
  } else if constexpr (is_a<T, std::vector>) {
    auto list = Json::array();
    for (const auto& item : value) list.push_back(json_of(item));
    return list;
  } else if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<T, OptionalText>) {
    return or_null(value);
  } else if constexpr (std::is_same_v<T, Url>) {
    return value.text();
  } else if constexpr (std::is_same_v<T, Time>) {
    return to_rfc3339(value);
  } else if constexpr (std::is_same_v<T, Duration>) {
    return in_seconds(value);
  } else {
    return value;
  }
}

// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& json);

}  // namespace serene
