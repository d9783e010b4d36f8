#pragma once

#include <string>
#include <vector>

#include "cli/output/console.hpp"
#include "messages/command.hpp"

namespace serene {

constexpr std::size_t most_list_bytes = 1'000'000'000;

struct SubscriptionList {
  std::vector<std::string> urls;
  std::size_t rejected = 0;
};

// Notes each line that is not a URL. Throws Failure if the file is no list at all.
SubscriptionList read_subscription_list(const std::string& file, const Console& console);

struct ImportTotals {
  std::size_t added = 0;
  std::size_t already = 0;
};

// In batches, with a progress bar on a terminal.
ImportTotals import_urls(const Execute& execute, const std::vector<std::string>& urls,
                         const Console& console);

// `format` is "opml" or "urls".
void export_feeds(const Execute& execute, std::string_view format, const Console& console);

}  // namespace serene
