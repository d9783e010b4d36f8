#pragma once

#include <string>

#include "messages/command.hpp"

// How this node alone is doing. Throws Failure if its actors do not answer.
namespace serene {

// In Prometheus's text format. The only labels are the node's name and the kinds of actor.
std::string metrics_text(const Execute& execute);

}  // namespace serene
