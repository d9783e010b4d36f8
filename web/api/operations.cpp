#include "web/api/operations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "util/suggestion.hpp"
#include "util/text.hpp"
#include "web/api/access.hpp"

namespace serene {
namespace {

constexpr std::size_t most_argument_bytes = 65'536;

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> message, Values&&... values) {
  throw Failure{ErrorCode::usage, fmt::format(message, std::forward<Values>(values)...)};
}

void add_argument(Arguments& arguments, const CommandSpec& operation, const std::string& name,
                  const std::string& value, bool in_query) {
  const auto parameter = std::ranges::find(operation.parameters, name, &Parameter::name);
  if (parameter == operation.parameters.end()) {
    std::vector<std::string_view> names(operation.parameters.size());
    std::ranges::transform(operation.parameters, names.begin(), &Parameter::name);
    refuse("{} has no parameter \"{}\"; {}", operation.route.path, printable(name),
           names.empty() ? "it takes none" : suggestion(name, names));
  }
  if (parameter->is_secret_object && in_query) refuse("{} belongs in the body", name);
  if (printable(trimmed(value)) != trimmed(value)) refuse("{} is not plain UTF-8 text", name);
  // So that a loop over pages can start with an empty cursor.
  if (name == "after" && value.empty()) return;
  if (!arguments.emplace(name, value_or_throw(checked_value(*parameter, value))).second) {
    refuse("{} is given twice", name);
  }
}

// A member of the body as an argument. An unknown one is refused later, unless it is null.
std::optional<std::string> text_of(const CommandSpec& operation, const std::string& name,
                                   const Json& value) {
  const auto parameter = std::ranges::find(operation.parameters, name, &Parameter::name);
  if (parameter == operation.parameters.end())
    return value.is_null() ? std::nullopt : std::optional<std::string>{""};
  return argument_in(*parameter, value);
}

Json members_of(const std::string& body) {
  if (trimmed(body).empty()) return Json::object();
  if (body.size() > most_argument_bytes) {
    refuse("the body passes the limit of {} bytes", most_argument_bytes);
  }
  auto json = Json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) refuse("the body is not a JSON object");
  return json;
}

}  // namespace

const std::vector<CommandSpec>& operations() {
  static const auto all = [] {
    std::vector<CommandSpec> list;
    for (auto spec : control_commands()) {
      if (spec.route.method.empty()) continue;
      std::erase_if(spec.parameters,
                    [](const Parameter& each) { return each.offered == Offered::command_line; });
      for (auto& parameter : spec.parameters) parameter.spelling = {};
      list.push_back(std::move(spec));
    }
    return list;
  }();
  return all;
}

view::Operations describe_operations(const view::Token& token) {
  view::Operations all{.token = token};
  for (const auto& spec : operations()) {
    view::Operation operation{std::string{spec.route.method}, std::string{spec.route.path},
                              std::string{spec.help}};
    for (const auto& parameter : spec.parameters) {
      operation.parameters.push_back({std::string{parameter.name}, parameter.is_required()});
    }
    operation.scope = scope_needed(spec, {});
    all.operations.push_back(std::move(operation));
  }
  return all;
}

Arguments arguments_in(const ServerRequest& request, const CommandSpec& operation) {
  Arguments arguments;
  for (const auto& [name, value] : request.query)
    add_argument(arguments, operation, name, value, /*in_query=*/true);
  const auto members = operation.route.accepts.empty() ? members_of(request.body) : Json::object();
  for (const auto& [name, value] : members.items()) {
    if (const auto text = text_of(operation, name, value))
      add_argument(arguments, operation, name, *text, /*in_query=*/false);
  }
  for (const auto& parameter : operation.parameters) {
    if (parameter.is_required() && !arguments.contains(parameter.name)) {
      refuse("{} is missing", parameter.name);
    }
  }
  return arguments;
}

}  // namespace serene
