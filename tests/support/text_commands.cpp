#include "tests/support/text_commands.hpp"

#include "messages/commands/feeds.hpp"
#include "messages/commands/import_line.hpp"
#include "messages/commands/table.hpp"

namespace serene {
namespace {

Command typed(const TextCommand& command) {
  const auto& spec = control_command(command.name);
  if (spec.is<ImportList>()) {
    AddFeeds batch;
    for (const auto& text : command.urls) {
      const auto line = read_import_line({1, text});
      if (!line.url) throw Failure{ErrorCode::bad_url, line.shown.message};
      if (line.details) batch.details[batch.urls.size()] = *line.details;
      batch.urls.push_back(*line.url);
    }
    return command_of(batch);
  }
  Arguments checked;
  for (const auto& parameter : spec.parameters) {
    const auto given = command.arguments.find(parameter.name);
    if (given != command.arguments.end()) {
      checked[given->first] = value_or_throw(checked_value(parameter, given->second));
    }
  }
  return spec.command_for(checked);
}

TextReply as_text(const CommandSpec& spec, const std::string& encoded) {
  if (spec.is<ImportList>())
    return {{dump(json_of(decode<Reply<view::ImportTotals>>(encoded).rows.at(0)))}};
  const auto reply = spec.reply_in(encoded);
  TextReply text{.warnings = reply.warnings, .cursor = reply.cursor};
  for (const auto& row : reply.rows) text.rows.push_back(dump(row));
  return text;
}

}  // namespace

void run_text_command(const TextCommand& command, const SendCommand& send,
                      const std::function<void(TextReply)>& then) {
  const auto request = attempt([&] { return typed(command); });
  if (!request) return then({.error = request.error()});
  send(*request, [&spec = control_command(command.name), then](const Result<std::string>& reply) {
    then(reply ? as_text(spec, *reply) : TextReply{.error = reply.error()});
  });
}

}  // namespace serene
