#include "messages/commands/table.hpp"

#include <fmt/format.h>

#include "messages/commands/events.hpp"
#include "messages/commands/evidence.hpp"
#include "messages/commands/feeds.hpp"
#include "messages/commands/hosts.hpp"
#include "messages/commands/images.hpp"
#include "messages/commands/nodes.hpp"
#include "messages/commands/stats.hpp"
#include "messages/commands/tokens.hpp"
#include "messages/json_schema.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

template <class C>
CommandSpec spec_of() {
  CommandSpec spec{C::declaration(), C::command};
  spec.row_schema = [](Schemas& schemas) { return schemas.of<typename C::Row>(); };
  if constexpr (Record<C>) {
    spec.command_for = [](const Arguments& given) { return command_of(request_from<C>(given)); };
    spec.reply_in = [](std::string_view encoded) {
      const auto typed = decode<ReplyTo<C>>(encoded);
      Reply<Json> reply{.warnings = typed.warnings, .cursor = typed.cursor};
      for (const auto& row : typed.rows) reply.rows.push_back(json_of(row));
      return reply;
    };
  }
  return spec;
}

template <class... Commands>
void add(std::vector<CommandSpec>& table, CommandList<Commands...> /*topic*/) {
  (table.push_back(spec_of<Commands>()), ...);
}

}  // namespace

const std::vector<CommandSpec>& control_commands() {
  static const auto commands = [] {
    std::vector<CommandSpec> table;
    add(table, FeedCommands{});
    add(table, EvidenceCommands{});
    add(table, ImageCommands{});
    add(table, HostCommands{});
    add(table, EventCommands{});
    add(table, StatsCommands{});
    add(table, NodeCommands{});
    add(table, TokenCommands{});
    return table;
  }();
  return commands;
}

const CommandSpec& control_command(std::string_view name) {
  const auto found = std::ranges::find(control_commands(), name, &CommandSpec::name);
  if (found != control_commands().end()) return *found;
  throw Failure{ErrorCode::usage, "there is no command " + in_quotes(name)};
}

Reply<Json> run(const Execute& execute, const CommandSpec& spec, const Arguments& arguments) {
  // The usual message would quote it.
  for (const auto& [name, sign] : {std::pair{"url", "private"}, {"secret_url", "secret_url"}}) {
    if (arguments.contains(sign) && !Url::from_pasted(arguments.at(name)))
      throw Failure{
          ErrorCode::bad_url,
          "the secret URL is not a usable one; give it whole, with its http:// or https://"};
  }
  return spec.reply_in(value_or_throw(execute(spec.command_for(arguments))));
}

std::optional<std::string> argument_in(const Parameter& parameter, const Json& value) {
  if (value.is_null())
    return parameter.clearable ? std::optional{std::string{null_argument}} : std::nullopt;
  if (value.is_string() && !parameter.is_secret_object) return value.get<std::string>();
  const auto is_flat = [&value] { return std::ranges::all_of(value, &Json::is_primitive); };
  if ((value.is_boolean() && parameter.form == Form::flag) ||
      (value.is_object() && parameter.is_secret_object && is_flat())) {
    return value.dump(-1, ' ', /*ensure_ascii=*/true);
  }
  const auto* plain_kind = parameter.form == Form::flag ? "true or false" : "a string";
  throw Failure{ErrorCode::usage,
                fmt::format("\"{}\" must be {}", parameter.name,
                            parameter.is_secret_object ? "an object of strings" : plain_kind)};
}

}  // namespace serene
