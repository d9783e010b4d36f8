#include "messages/commands/bulk.hpp"

#include <fmt/core.h>

#include <span>

#include "formats/subscriptions.hpp"
#include "messages/json.hpp"

namespace serene {
namespace {

std::string line_for(const view::Feed& feed, ExportFormat format) {
  const auto& url = feed.url.text();
  if (format == ExportFormat::urls) return url + "\n";
  if (format == ExportFormat::opml) return opml_outline(url, feed.title, feed.site_url);
  return dump(
             {{"url", url}, {"title", or_null(feed.title)}, {"site_url", or_null(feed.site_url)}}) +
         "\n";
}

}  // namespace

Result<SubscriptionList> parse_subscription_list(std::string_view bytes) {
  const auto lines = parse_subscriptions(bytes);
  if (!lines) return fail(lines.error());
  SubscriptionList list;
  for (const auto& line : *lines) {
    if (const auto url = Url::from_pasted(line.text)) {
      list.urls.push_back(*url);
    } else {
      list.rejected.push_back({line.line, url.error().message});
    }
  }
  return list;
}

view::ImportTotals import_urls(const Execute& execute, const std::vector<Url>& urls,
                               const std::function<void(std::size_t)>& on_progress) {
  constexpr std::size_t batch_size = 2000;
  view::ImportTotals totals;
  std::size_t done = 0;
  try {
    while (done < urls.size()) {
      on_progress(done);
      const auto batch = std::span{urls}.subspan(done, std::min(batch_size, urls.size() - done));
      const auto counts = run(execute, AddFeeds{{batch.begin(), batch.end()}}).rows.at(0);
      totals.added += counts.added;
      totals.already += counts.already;
      done += batch.size();
    }
  } catch (const Failure& failure) {
    if (done == 0) throw;
    throw Failure{failure.error().code,
                  fmt::format("{}. The first {} of {} feeds are in; importing again is safe",
                              failure.what(), done, urls.size())};
  }
  return totals;
}

void export_feeds(const Execute& execute, ExportFormat format,
                  const std::function<void(std::string_view)>& write) {
  auto text = format == ExportFormat::opml ? opml_start() : "";
  ListFeeds next;
  do {
    const auto page = run(execute, next);
    // An export is a backup, so one with a hole in it must not pass for whole.
    if (!page.warnings.empty()) {
      throw Failure{ErrorCode::unavailable,
                    "the export would be incomplete; " + page.warnings.front()};
    }
    for (const auto& feed : page.rows) text += line_for(feed, format);
    write(std::exchange(text, ""));
    next.after = page.cursor;
  } while (!next.after.empty());
  if (format == ExportFormat::opml) write(opml_end());
}

}  // namespace serene
