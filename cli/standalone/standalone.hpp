#pragma once

#include "base/settings.hpp"
#include "cli/invocation.hpp"
#include "cli/output/console.hpp"

// The commands that need no running node. Each returns the exit status, or throws Failure.
namespace serene {

int run_alone(const Invocation& call, const Console& console);
int run_init(const Invocation& call, const Console& console);
int run_node(const Invocation& call);
int run_trial_cluster(const Invocation& call, const Console& console);
int run_check(const Invocation& call, const Console& console);
int run_inspect(const Invocation& call, const Console& console);

// For `run` and `check`: the defaults with no nodes unless --config is given, and --allow-network.
Settings optional_settings(const Invocation& call);

}  // namespace serene
