#include "cli/standalone/run_report.hpp"

#include <fmt/format.h>

#include "cli/output/cells.hpp"
#include "messages/commands/feeds.hpp"
#include "messages/commands/stats.hpp"

namespace serene {
namespace {

constexpr Duration between_progress = 3s;
// Enough to see what an entry looks like.
constexpr std::size_t earlier_shown = 5;

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", with_commas(static_cast<std::int64_t>(count)),
                     count == 1 ? one : many);
}

}  // namespace

bool RunReport::take(const Event& event) {
  using enum Event::Type;
  if (event.type == new_entry && event.backfill) {
    ++counts_.earlier;
    counts_.feeds_with_earlier.insert(event.feed_url);
    return ++earlier_taken_ <= earlier_shown;
  }
  counts_.news += event.type == new_entry ? 1 : 0;
  counts_.images += event.type == image ? 1 : 0;
  counts_.icons += event.type == icon ? 1 : 0;
  if (event.type != feed) return event.type == new_entry || event.type == updated_entry;
  return std::ranges::any_of(event.changed, [](const std::string& member) {
    return member == "status" || member == "fetch_url";
  });
}

void RunReport::show_progress() {
  if (std::chrono::steady_clock::now() < next_progress_) return;
  next_progress_ = std::chrono::steady_clock::now() + between_progress;
  const auto totals = run(execute_, GetStats{}).rows.at(0).totals;
  if (totals.idle) return sum_up();
  const auto progress =
      totals.overdue == 0
          ? "Every feed has been polled; looking for images and icons."
          : fmt::format("{} done, and {} of {} still due.", counted(totals.polls, "poll", "polls"),
                        totals.overdue, counted(totals.feeds, "feed", "feeds"));
  if (std::exchange(last_progress_, progress) != progress) console_.note(progress);
}

void RunReport::sum_up() {
  const auto counts = std::exchange(counts_, {});
  if (counts.earlier + counts.icons == 0) return;
  console_.note(fmt::format(
      "Found {}, {} in {}, {} and {}.", counted(counts.news, "new entry", "new entries"),
      counted(counts.earlier, "earlier entry", "earlier entries"),
      counted(counts.feeds_with_earlier.size(), "feed", "feeds"),
      counted(counts.images, "image", "images"), counted(counts.icons, "icon", "icons")));
}

std::set<std::string> RunReport::conclude() {
  sum_up();
  std::map<std::string, std::string> causes;
  for (const auto status : {FeedStatus::backoff, FeedStatus::disallowed, FeedStatus::gone}) {
    ListFeeds next{.status = status};
    do {
      const auto page = run(execute_, next);
      for (const auto& feed : page.rows)
        causes[feed.url.text()] = feed.last_error ? feed.last_error->message : "";
      next.after = page.cursor;
    } while (!next.after.empty());
  }
  const auto feeds = run(execute_, GetStats{}).rows.at(0).totals.feeds;
  console_.note(fmt::format("{} subscribed, and {} failing{}",
                            counted(feeds, "feed is", "feeds are"),
                            causes.empty() ? "none is" : counted(causes.size(), "is", "are"),
                            causes.empty() ? "." : ":"));
  std::set<std::string> failing;
  for (const auto& [url, cause] : causes) {
    console_.note(fmt::format("  {}: {}", url, cause));
    failing.insert(url);
  }
  return failing;
}

}  // namespace serene
