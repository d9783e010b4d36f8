#include "cli/program.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>

#include "cli/client/client.hpp"
#include "cli/help.hpp"
#include "cli/logging.hpp"
#include "cli/standalone/standalone.hpp"

namespace serene {
namespace {

void start_logging(const Invocation& call) {
  auto logger = spdlog::stderr_color_mt("serenebot");
  logger->set_formatter(log_formatter());
  logger->set_level(spdlog::level::from_str(call.value_or("log-level", "warn")));
  spdlog::set_default_logger(std::move(logger));
}

int dispatch(const Invocation& call, const Console& console) {
  if (call.has("version")) {
    console.write("serenebot " SERENE_VERSION "\n");
    return 0;
  }
  if (call.has("help")) {
    console.write(help_text(call.spec, Place::command_line));
    return 0;
  }
  start_logging(call);
  for (const auto& command : standalone_commands()) {
    if (command.name == call.spec->name) return command.run(call, console);
  }
  auto client = connect(call);
  return run_control(call, std::bind_front(&Client::execute, &client), console);
}

}  // namespace

int run_program(const std::vector<std::string>& words) {
  // A closed socket or pipe must be an error that we handle, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  auto console = Console::standard();
  // Looked for early, so that a mistake in the other words is reported as JSON too.
  console.json = std::ranges::count(words, "--json") > 0;
  if (words.empty()) {
    console.err << help_text(nullptr, Place::command_line);
    return exit_status(ErrorCode::usage);
  }
  return console.reporting_failure([&] {
    const auto call = parse_words(words, Place::command_line);
    console.json = call.has("json");
    return dispatch(call, console);
  });
}

}  // namespace serene
