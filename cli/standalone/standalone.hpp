#pragma once

#include "actors/node/node.hpp"
#include "cli/invocation.hpp"
#include "cli/output/console.hpp"
#include "model/settings.hpp"

namespace serene {

// A command that starts something on this machine, instead of being sent to a node.
struct StandaloneCommand {
  std::string_view name;
  // Returns the exit status, or throws Failure.
  int (*run)(const Invocation& call, const Console& console);
  std::string_view help;
  std::string_view example;  // the words that follow its name
  std::vector<Parameter> parameters;
};

std::vector<StandaloneCommand> standalone_commands();

// The name under which `run` reads events.
constexpr auto consumer_of_run = "run";

int run_alone(const Invocation& call, const Console& console);
int run_init(const Invocation& call, const Console& console);
int run_node(const Invocation& call, const Console& console);
int run_trial_cluster(const Invocation& call, const Console& console);
int open_shell(const Invocation& call, const Console& console);
int run_check(const Invocation& call, const Console& console);
int run_mirror(const Invocation& call, const Console& console);
int run_inspect_feed(const Invocation& call, const Console& console);
int run_inspect_page(const Invocation& call, const Console& console);
int run_inspect_robots(const Invocation& call, const Console& console);
int run_inspect_opml(const Invocation& call, const Console& console);

// To the cluster of the configuration, or with --node to that node.
Client connect(const Invocation& call);

// Until this is called, only warnings and errors are logged, unless --log-level says otherwise.
void log_as_server(const Invocation& call);

// Tells someone who has set nothing up under whose name the bot fetches.
void note_borrowed_name(const Settings& settings, const Console& console);

}  // namespace serene
