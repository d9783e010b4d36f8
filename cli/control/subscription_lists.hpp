#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/output/console.hpp"
#include "messages/command.hpp"

namespace serene {

constexpr std::size_t most_list_bytes = 1'000'000'000;

struct RejectedLine {
  std::size_t line = 0;
  std::string reason;
};

struct SubscriptionList {
  std::vector<std::string> urls;
  std::vector<RejectedLine> rejected;
};

// OPML or one URL a line. Fails if it is no list at all.
Result<SubscriptionList> parse_subscription_list(std::string_view bytes);

// Notes each line that is not a URL. Throws Failure if the file is no list at all.
SubscriptionList read_subscription_list(const std::string& file, const Console& console);

struct ImportTotals {
  std::size_t added = 0;
  std::size_t already = 0;
};

// In batches. Before each, `on_progress` is told how many URLs are in.
ImportTotals import_urls(const Execute& execute, const std::vector<std::string>& urls,
                         const std::function<void(std::size_t)>& on_progress);

// The same, with a progress bar on a terminal.
ImportTotals import_urls(const Execute& execute, const std::vector<std::string>& urls,
                         const Console& console);

// `format` is "opml" or "urls".
void export_feeds(const Execute& execute, std::string_view format, const Console& console);

}  // namespace serene
