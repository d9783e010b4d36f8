#pragma once

#include "cli/output/console.hpp"
#include "messages/commands/bulk.hpp"

namespace serene {

constexpr std::size_t most_list_bytes = 1'000'000'000;

// Notes each line that is not a URL. Throws Failure if the file is no list at all.
SubscriptionList read_subscription_list(const std::string& file, const Console& console);

// With a progress bar on a terminal. Notes each line that a node refuses.
view::ImportTotals import_feeds(const Execute& execute, SubscriptionList& list,
                                const Console& console, ImportReport* report = nullptr);

}  // namespace serene
