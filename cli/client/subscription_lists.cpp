#include "cli/client/subscription_lists.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/output/cells.hpp"
#include "cli/signals.hpp"
#include "util/files.hpp"

namespace serene {
namespace {

class ProgressBar {
 public:
  ProgressBar(const Console& console, std::size_t total) : console_{console}, total_{total} {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { replace_line(""); }

  void draw(std::size_t done) const {
    constexpr std::size_t width = 30;
    const auto filled = width * done / total_;
    replace_line(fmt::format("Importing {:█<{}}{:░<{}} {} of {}", "", filled, "", width - filled,
                             with_commas(static_cast<std::int64_t>(done)),
                             with_commas(static_cast<std::int64_t>(total_))));
  }

 private:
  void replace_line(const std::string& text) const {
    if (console_.progress) console_.err << "\r\x1b[K" + text << std::flush;
  }

  const Console& console_;
  std::size_t total_;
};

}  // namespace

SubscriptionList read_subscription_list(const std::string& file, const Console& console) {
  auto list = parse_subscription_list(value_or_throw(read_file(file, most_list_bytes)));
  if (!list) throw Failure{list.error().code, file + ": " + list.error().message};
  for (const auto& [line, reason] : list->rejected) {
    console.note(fmt::format("{}, line {}: {}", file, line, reason));
  }
  return std::move(*list);
}

view::ImportTotals import_feeds(const Execute& execute, SubscriptionList& list,
                                const Console& console, ImportReport* report) {
  const auto noted = list.rejected.size();
  std::optional<ProgressBar> bar{std::in_place, console, list.urls.size()};
  const auto totals = import_feeds(
      execute, list,
      [&](std::size_t done) {
        throw_if_stop_requested();
        bar->draw(done);
      },
      report);
  bar.reset();
  for (const auto& [line, reason] : std::span{list.rejected}.subspan(noted))
    console.note(fmt::format("line {}: {}", line, reason));
  return totals;
}

}  // namespace serene
