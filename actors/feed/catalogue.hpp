#pragma once

#include "actors/host/outcome.hpp"
#include "sandbox/documents.hpp"

namespace serene {

// What an administrator should know of a feed before it joins the Discover catalogue.
Checked assess_for_catalogue(const FeedSummary& document, const Outcome& outcome, Time now);

}  // namespace serene
