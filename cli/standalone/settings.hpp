#pragma once

#include "cli/invocation.hpp"
#include "model/settings.hpp"

// Which settings a command goes by. The environment overrides each of these.
namespace serene {

// --config, else the current folder's cluster.conf, else the installed one, else none. Without
// --config, a default node that is running in this folder comes before the nodes that a file lists.
Settings settings_for(const Invocation& call);

// For `run` and `check`, which join no cluster unasked: a file that lists nodes counts only if
// --config names it. --data and --allow-network apply too.
Settings settings_for_one_off(const Invocation& call);

}  // namespace serene
