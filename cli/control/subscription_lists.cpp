#include "cli/control/subscription_lists.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/files.hpp"
#include "base/url.hpp"
#include "cli/control/ask.hpp"
#include "cli/output/cells.hpp"
#include "cli/signals.hpp"
#include "formats/subscriptions.hpp"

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

std::string exported(const Json& feed, std::string_view format, bool json) {
  const auto text = [&](std::string_view key) {
    const auto& value = member(feed, key);
    return value.is_string() ? value.get<std::string>() : "";
  };
  if (json) {
    return dump({{"url", text("url")},
                 {"title", or_null(text("title"))},
                 {"site_url", or_null(text("site_url"))}}) +
           "\n";
  }
  if (format == "urls") return text("url") + "\n";
  return opml_outline(text("url"), text("title"), text("site_url"));
}

}  // namespace

Result<SubscriptionList> parse_subscription_list(std::string_view bytes) {
  const auto lines = parse_subscriptions(bytes);
  if (!lines) return fail(lines.error());
  SubscriptionList list;
  for (const auto& line : *lines) {
    if (const auto url = Url::from_pasted(line.text)) {
      list.urls.push_back(url->text());
    } else {
      list.rejected.push_back({line.line, url.error().message});
    }
  }
  return list;
}

SubscriptionList read_subscription_list(const std::string& file, const Console& console) {
  auto list = parse_subscription_list(value_or_throw(read_file(file, most_list_bytes)));
  if (!list) throw Failure{list.error().code, file + ": " + list.error().message};
  for (const auto& [line, reason] : list->rejected) {
    console.note(fmt::format("{}, line {}: {}", file, line, reason));
  }
  return std::move(*list);
}

ImportTotals import_urls(const Execute& execute, const std::vector<std::string>& urls,
                         const Console& console) {
  const ProgressBar bar{console, urls.size()};
  return import_urls(execute, urls, [&](std::size_t done) { bar.draw(done); });
}

ImportTotals import_urls(const Execute& execute, const std::vector<std::string>& urls,
                         const std::function<void(std::size_t)>& on_progress) {
  constexpr std::size_t batch_size = 2000;
  ImportTotals totals;
  std::size_t done = 0;
  try {
    while (done < urls.size()) {
      if (stop_requested()) throw Failure{ErrorCode::unavailable, "interrupted"};
      on_progress(done);
      const auto batch = std::span{urls}.subspan(done, std::min(batch_size, urls.size() - done));
      const auto reply = execute({"import", {}, {batch.begin(), batch.end()}});
      if (reply.error) throw Failure{*reply.error};
      const auto counts = Json::parse(reply.rows.at(0));
      totals.added += counts.at("added").get<std::size_t>();
      totals.already += counts.at("already").get<std::size_t>();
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

void export_feeds(const Execute& execute, std::string_view format, const Console& console) {
  // An export is a backup, so one with a hole in it must not pass for whole.
  const Execute whole_cluster = [&](const Command& command) {
    auto reply = execute(command);
    if (!reply.error && !reply.warnings.empty()) {
      reply.error = Error{ErrorCode::unavailable, "the export would be incomplete"};
    }
    return reply;
  };
  const bool opml = format == "opml" && !console.json;
  auto start = opml ? opml_start() : "";
  for_each_page(whole_cluster, {"feeds"}, console, [&](const auto& rows) {
    auto text = std::exchange(start, "");
    for (const auto& row : rows) text += exported(Json::parse(row), format, console.json);
    console.write(text);
  });
  if (opml) console.write(opml_end());
}

}  // namespace serene
