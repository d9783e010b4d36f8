#pragma once

#include "messages/command.hpp"
#include "messages/commands/feeds.hpp"

// Import and export, which a client carries out as a series of commands. These throw Failure.
namespace serene {

struct SubscriptionList {
  std::vector<Url> urls;
  std::vector<view::RejectedLine> rejected;
};

// OPML or one URL a line. Fails if it is no list at all.
Result<SubscriptionList> parse_subscription_list(std::string_view bytes);

// In batches. Before each, `on_progress` is told how many URLs are in, and may throw Failure to
// stop.
view::ImportTotals import_urls(const Execute& execute, const std::vector<Url>& urls,
                               const std::function<void(std::size_t)>& on_progress);

enum class ExportFormat : std::uint8_t { opml, urls, json_lines };

// Writes a page at a time. Throws Failure if a part of the cluster is out of reach.
void export_feeds(const Execute& execute, ExportFormat format,
                  const std::function<void(std::string_view)>& write);

}  // namespace serene
