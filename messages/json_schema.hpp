#pragma once

#include <concepts>
#include <typeinfo>

#include "messages/json.hpp"

namespace serene {

// Gives the JSON Schema of what `json_of` makes of a type, and collects those of the views in it.
class Schemas {
 public:
  template <class T>
  Json of() {
    if constexpr (ShownAsView<T>) {
      return of<decltype(view_of(T{}))>();
    } else if constexpr (std::is_same_v<T, Yes>) {
      return {{"const", true}};
    } else if constexpr (Record<T>) {
      Json schema{{"type", "object"}, {"required", Json::array()}};
      add_members<T>(schema, /*required=*/true);
      return define(name_of_type(typeid(T)), std::move(schema));
    } else if constexpr (NamedEnum<T>) {
      const auto names = names_of(T{});
      return define(name_of_type(typeid(T)), one_of({names.begin(), names.end()}));
    } else {
      return of_value(T{});
    }
  }

  // Gives a reference to the schema.
  Json define(const std::string& name, Json schema);

  Json& defined() { return defined_; }

  static Json one_of(const std::vector<std::string_view>& texts);

 private:
  static std::string name_of_type(const std::type_info& type);
  static Json nullable(Json schema);

  template <class T>
  void add_members(Json& object, bool required) {
    for_each_field(T{}, [&]<class Field>(const std::string& name, const Field& /*field*/) {
      add_member<Field>(object, name, required);
    });
    if constexpr (requires { T::member_docs; }) {
      for (const auto& [member, text] : T::member_docs)
        object["properties"].at(std::string{member})["description"] = text;
    }
  }

  template <class T>
  void add_member(Json& object, const std::string& name, bool required) {
    if constexpr (is_a<T, Omitted>) {
      add_member<typename T::value_type>(object, name, /*required=*/false);
    } else if constexpr (is_a<T, Inlined>) {
      add_members<T>(object, required);
    } else {
      if (required) object["required"].push_back(name);
      object["properties"][name] = of<T>();
    }
  }

  static Json of_value(bool /*value*/) { return {{"type", "boolean"}}; }
  static Json of_value(std::integral auto /*value*/) { return {{"type", "integer"}}; }
  static Json of_value(double /*value*/) { return {{"type", "number"}}; }
  static Json of_value(Duration /*value*/) { return {{"type", "number"}}; }
  static Json of_value(Time /*value*/) { return {{"type", "string"}, {"format", "date-time"}}; }
  static Json of_value(const std::string& /*value*/) { return {{"type", "string"}}; }
  static Json of_value(const Url& /*value*/) { return {{"type", "string"}}; }
  static Json of_value(const OptionalText& /*value*/) { return nullable({{"type", "string"}}); }

  template <const std::string_view& text>
  static Json of_value(Constant<text> /*value*/) {
    return {{"const", text}};
  }

  template <class T>
  Json of_value(const std::optional<T>& /*value*/) {
    return nullable(of<T>());
  }

  template <class T>
  Json of_value(const std::vector<T>& /*value*/) {
    return {{"type", "array"}, {"items", of<T>()}};
  }

  template <class... Choices>
  Json of_value(const std::variant<Choices...>& /*value*/) {
    return {{"oneOf", Json::array({of<Choices>()...})}};
  }

  Json defined_;
};

}  // namespace serene
