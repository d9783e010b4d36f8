#include "cli/program.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>

#include "actors/node/node.hpp"
#include "base/config/config.hpp"
#include "cli/control/control.hpp"
#include "cli/help.hpp"
#include "cli/shell/shell.hpp"
#include "cli/standalone/standalone.hpp"

namespace serene {
namespace {

void start_logging(const Invocation& call) {
  auto logger = spdlog::stderr_color_mt("serenebot");
  logger->set_pattern("%Y-%m-%dT%H:%M:%SZ %^%l%$ %v", spdlog::pattern_time_type::utc);
  const bool server = call.spec->name == "node" || (call.spec->name == "run" && call.has("config"));
  logger->set_level(spdlog::level::from_str(call.value_or("log-level", server ? "info" : "warn")));
  spdlog::set_default_logger(std::move(logger));
}

int run_remotely(const Invocation& call, Console& console) {
  const auto settings = read_settings(call.config_file());
  if (call.has("node")) node_named(settings, call.value("node"));
  Client client{settings, call.value("node")};
  const Execute execute = [&](const Command& command) { return client.execute(command); };
  if (call.spec->name != "shell") return run_control(call, execute, console);
  return run_shell(execute, [&] { return client.node(); }, console);
}

int dispatch(const Invocation& call, Console& console) {
  if (call.has("version")) {
    console.write("serenebot " SERENE_VERSION "\n");
    return 0;
  }
  if (call.has("help")) {
    console.write(help_text(call.spec, Place::command_line));
    return 0;
  }
  start_logging(call);
  const auto name = call.spec->name;
  if (name == "run") return run_alone(call, console);
  if (name == "init") return run_init(call, console);
  if (name == "node") return run_node(call);
  if (name == "up") return run_trial_cluster(call, console);
  if (name == "check") return run_check(call, console);
  if (name.starts_with("inspect")) return run_inspect(call, console);
  return run_remotely(call, console);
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
