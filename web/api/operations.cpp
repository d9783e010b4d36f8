#include "web/api/operations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/suggestion.hpp"
#include "base/text.hpp"

namespace serene {
namespace {

constexpr std::size_t most_argument_bytes = 65'536;

CommandSpec over_http(CommandSpec spec) {
  // An export's format is the one local parameter that does not concern the user's terminal.
  std::erase_if(spec.parameters, [](const Parameter& parameter) {
    return parameter.local && parameter.name != "format";
  });
  for (auto& parameter : spec.parameters) parameter.spelling = {};
  if (spec.paged) spec.parameters.push_back({"after", Form::option, "CURSOR"});
  if (spec.name == "events") spec.parameters.push_back({"wait", Form::option, "SECONDS"});
  return spec;
}

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> message, Values&&... values) {
  throw Failure{ErrorCode::usage, fmt::format(message, std::forward<Values>(values)...)};
}

void add_argument(Command& command, const CommandSpec& operation, const std::string& name,
                  const std::string& value) {
  const auto parameter = std::ranges::find(operation.parameters, name, &Parameter::name);
  if (parameter == operation.parameters.end()) {
    std::vector<std::string_view> names(operation.parameters.size());
    std::ranges::transform(operation.parameters, names.begin(), &Parameter::name);
    refuse("{} has no parameter \"{}\"; {}", operation.route.path, printable(name),
           names.empty() ? "it takes none" : suggestion(name, names));
  }
  if (printable(trimmed(value)) != trimmed(value)) refuse("{} is not plain UTF-8 text", name);
  // So that a loop over pages can start with an empty cursor.
  if (name == "after" && value.empty()) return;
  if (!command.arguments.emplace(name, value_or_throw(checked_value(*parameter, value))).second) {
    refuse("{} is given twice", name);
  }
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
    std::vector<CommandSpec> list{{.name = "ack",
                                   .help = "Acknowledge the events up to a receipt",
                                   .parameters = {{"consumer"}, {"receipt"}},
                                   .route = {"POST", "/v1/events/ack"}},
                                  {.name = "icon bytes",
                                   .help = "Get a feed's icon",
                                   .parameters = {{"url"}},
                                   .route = {"GET", "/v1/icon/bytes"}}};
    for (const auto& spec : command_table()) {
      if (!spec.route.method.empty()) list.push_back(over_http(spec));
    }
    return list;
  }();
  return all;
}

Json operations_json() {
  auto list = Json::array();
  for (const auto& operation : operations()) {
    auto parameters = Json::array();
    for (const auto& parameter : operation.parameters) {
      parameters.push_back({{"name", parameter.name}, {"required", parameter.is_required()}});
    }
    list.push_back({{"method", operation.route.method},
                    {"path", operation.route.path},
                    {"summary", operation.help},
                    {"parameters", std::move(parameters)}});
  }
  return {{"operations", std::move(list)}};
}

Command command_from(const ServerRequest& request, const CommandSpec& operation) {
  Command command{std::string{operation.name}};
  for (const auto& [name, value] : request.query) add_argument(command, operation, name, value);
  // An import's body is its list.
  const auto members = operation.name == "import" ? Json::object() : members_of(request.body);
  for (const auto& [name, value] : members.items()) {
    if (value.is_null()) continue;
    if (!value.is_string()) refuse("\"{}\" must be a string", printable(name));
    add_argument(command, operation, name, value.get<std::string>());
  }
  for (const auto& parameter : operation.parameters) {
    if (parameter.is_required() && !command.arguments.contains(std::string{parameter.name})) {
      refuse("{} is missing", parameter.name);
    }
  }
  return command;
}

}  // namespace serene
