#include "cli/control/ask.hpp"

#include <limits>
#include <set>
#include <utility>

#include "cli/signals.hpp"

namespace serene {

Reply ask(const Execute& execute, const Command& command, const Console& console) {
  auto reply = execute(command);
  for (const auto& warning : reply.warnings) console.note("warning: " + warning);
  if (reply.error) throw Failure{*reply.error};
  return reply;
}

Execute without_repeated_warnings(Execute execute) {
  return [execute = std::move(execute),
          last = std::set<std::string>{}](const Command& command) mutable {
    auto reply = execute(command);
    const auto previous = std::exchange(last, {reply.warnings.begin(), reply.warnings.end()});
    std::erase_if(reply.warnings, [&](const auto& warning) { return previous.contains(warning); });
    return reply;
  };
}

std::size_t for_each_page(const Execute& execute, Command command, const Console& console,
                          const std::function<void(const std::vector<std::string>&)>& use_rows) {
  const auto next_page = without_repeated_warnings(execute);
  const auto limit = take_limit(command);
  std::size_t count = 0;
  while (count < limit) {
    if (stop_requested()) throw Failure{ErrorCode::unavailable, "interrupted"};
    limit_page(command, limit - count);
    auto reply = ask(next_page, command, console);
    if (reply.rows.size() > limit - count) reply.rows.resize(limit - count);
    use_rows(reply.rows);
    count += reply.rows.size();
    if (reply.cursor.empty()) break;
    command.arguments["after"] = reply.cursor;
  }
  return count;
}

std::size_t take_limit(Command& command) {
  const auto limit = command.arguments.extract("limit");
  return limit ? std::stoul(limit.mapped()) : std::numeric_limits<std::size_t>::max();
}

void limit_page(Command& command, std::size_t wanted) {
  constexpr std::size_t full_page = 1000;
  if (wanted < full_page) command.arguments["limit"] = std::to_string(wanted);
}

}  // namespace serene
