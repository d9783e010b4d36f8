// Drives the polling rule, for replays of publication times. For each poll it reads a line of whole
// numbers, `FEED NOW DATE...`, with the dates that the feed lists, and writes the time of the next
// poll. Times are Unix seconds. An argument takes the place of `usual_interval`.

#include "polling/schedule.hpp"

#include <algorithm>
#include <iostream>
#include <iterator>
#include <map>
#include <span>
#include <sstream>

namespace serene {
namespace {

struct ReplayedFeed {
  FeedRecord record;
  std::vector<Time> listed;  // sorted
  std::optional<Time> polled_at;

  void poll(std::vector<Time> dates, Time now) {
    std::ranges::sort(dates);
    Findings findings{.listed = dates.size(), .previous_poll = std::exchange(polled_at, now)};
    std::ranges::set_difference(dates, listed, std::back_inserter(findings.dates));
    listed = std::move(dates);
    if (findings.previous_poll && findings.dates.empty()) return;
    record.history = learn(std::move(record.history), findings, now);
  }
};

void replay(const FetchSettings& settings) {
  std::map<std::int64_t, ReplayedFeed> feeds;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words{line};
    std::int64_t number = 0;
    std::int64_t seconds = 0;
    if (!(words >> number >> seconds)) continue;
    const Time now{1s * seconds};
    std::vector<Time> dates;
    while (words >> seconds) dates.emplace_back(1s * seconds);

    auto& feed = feeds[number];
    feed.poll(std::move(dates), now);
    const auto url = Url::parse("https://site" + std::to_string(number) + ".test/").value();
    schedule_after_success(feed.record, {url, {}, settings, now});
    std::cout << feed.record.next_poll_at.value().time_since_epoch() / 1s << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace serene

int main(int argc, char** argv) try {
  const std::span arguments{argv, static_cast<std::size_t>(argc)};
  serene::FetchSettings settings;
  if (arguments.size() > 1) settings.usual_interval = serene::parse_duration(arguments[1]).value();
  std::ios::sync_with_stdio(false);
  serene::replay(settings);
} catch (const std::exception&) {
  std::cerr << "usage: next_poll [USUAL_INTERVAL]\n";
  return 2;
}
