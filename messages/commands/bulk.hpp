#pragma once

#include "messages/command.hpp"
#include "messages/commands/feeds.hpp"

// Import and export, which a client carries out as a series of commands. These throw Failure.
namespace serene {

struct RejectedLine {
  std::size_t line = 0;
  std::string message;
};

// The most feeds in one AddFeeds or RemoveFeeds.
constexpr std::size_t largest_import = 10'000;

struct SubscriptionList {
  std::vector<Url> urls;
  std::map<std::size_t, ImportDetails> details;  // by the index of the URL
  std::vector<std::size_t> lines;                // likewise
  std::vector<RejectedLine> rejected;
};

// Each feed's outcome. A list of millions does without.
struct ImportReport {
  std::vector<view::ImportedLine> read;  // by the index of the URL
  std::vector<view::ImportedLine> unread;
};

// OPML, JSON Lines or one URL a line. Fails if it is no list at all.
Result<SubscriptionList> parse_subscription_list(std::string_view bytes,
                                                 ImportReport* report = nullptr);

// In batches. What a node refuses joins the list's `rejected`. Before each batch, `on_progress` is
// told how many URLs are in, and may throw Failure to stop.
view::ImportTotals import_feeds(const Execute& execute, SubscriptionList& list,
                                const std::function<void(std::size_t)>& on_progress,
                                ImportReport* report = nullptr);

// In batches.
view::RemovalTotals remove_feeds(const Execute& execute, const SubscriptionList& list);

enum class ExportFormat : std::uint8_t { opml, urls, json_lines };

// Writes a page at a time. Throws Failure if a part of the cluster is out of reach.
void export_feeds(const Execute& execute, ExportFormat format,
                  const std::function<void(std::string_view)>& write);

// For the `format` of `export`, which may be empty.
ExportFormat export_format(std::string_view name);

}  // namespace serene
