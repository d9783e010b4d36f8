#include "messages/commands/bulk.hpp"

#include <fmt/core.h>

#include <span>

#include "formats/lists/subscriptions.hpp"
#include "messages/commands/import_line.hpp"
#include "messages/json.hpp"

namespace serene {
namespace {

// Imported elsewhere, the mirror's feeds would become the application's.
bool is_exported(const view::Feed& feed) {
  return feed.wanted_by != view::WantedBy::mirror;
}

bool is_exported(const view::ExportedFeed& /*feed*/) {
  return true;
}

template <class C>
void export_pages(const Execute& execute, const auto& line_for,
                  const std::function<void(std::string_view)>& write, std::string text) {
  C next;
  do {
    const auto page = run(execute, next);
    // An export is a backup, so one with a hole in it must not pass for whole.
    if (!page.warnings.empty()) {
      throw Failure{ErrorCode::unavailable,
                    "the export would be incomplete; " + page.warnings.front()};
    }
    for (const auto& feed : page.rows) {
      if (is_exported(feed)) text += line_for(feed);
    }
    write(std::exchange(text, ""));
    next.after = page.cursor;
  } while (!next.after.empty());
}

AddFeeds batch_from(const SubscriptionList& list, std::size_t first) {
  constexpr std::size_t most_bytes = 4'000'000;
  AddFeeds batch;
  std::size_t bytes = 0;
  for (auto index = first;
       index < list.urls.size() && index - first < largest_import && bytes < most_bytes; ++index) {
    bytes += batch.urls.emplace_back(list.urls[index]).text().size();
    const auto details = list.details.find(index);
    if (details == list.details.end()) continue;
    batch.details[index - first] = details->second;
    bytes += encode(details->second).size();
  }
  return batch;
}

void note_outcomes(ImportReport& report, const AddFeeds& batch, const AddedFeeds& outcome,
                   std::size_t first) {
  for (std::size_t index = 0; index < batch.urls.size(); ++index) {
    auto& line = report.read.at(first + index);
    if (outcome.refusals.contains(index)) {
      line.message = outcome.refusals.at(index);
      continue;
    }
    line.url = outcome.private_names.contains(index) ? outcome.private_names.at(index)
                                                     : batch.urls[index].text();
    line.result = view::ImportResult::already;
  }
  for (const auto index : outcome.new_ones)
    report.read.at(first + index).result = view::ImportResult::added;
}

}  // namespace

Result<SubscriptionList> parse_subscription_list(std::string_view bytes, ImportReport* report) {
  const auto lines = parse_subscriptions(bytes);
  if (!lines) return fail(lines.error());
  SubscriptionList list;
  for (const auto& listed : *lines) {
    auto line = read_import_line(listed);
    if (line.url) {
      if (line.details) list.details[list.urls.size()] = std::move(*line.details);
      list.urls.push_back(std::move(*line.url));
      list.lines.push_back(listed.line);
    } else {
      list.rejected.push_back({listed.line, line.shown.message});
    }
    if (report != nullptr)
      (line.url ? report->read : report->unread).push_back(std::move(line.shown));
  }
  return list;
}

view::ImportTotals import_feeds(const Execute& execute, SubscriptionList& list,
                                const std::function<void(std::size_t)>& on_progress,
                                ImportReport* report) {
  view::ImportTotals totals;
  std::size_t done = 0;
  try {
    while (done < list.urls.size()) {
      on_progress(done);
      const auto batch = batch_from(list, done);
      const auto outcome = run(execute, batch).rows.at(0);
      totals.added += outcome.added;
      totals.already += outcome.already;
      for (const auto& [index, message] : outcome.refusals)
        list.rejected.push_back({list.lines.at(done + index), message});
      if (report != nullptr) note_outcomes(*report, batch, outcome, done);
      done += batch.urls.size();
    }
  } catch (const Failure& failure) {
    if (done == 0) throw;
    throw Failure{failure.error().code,
                  fmt::format("{}. The first {} of {} feeds are in; importing again is safe",
                              failure.what(), done, list.urls.size())};
  }
  return totals;
}

view::RemovalTotals remove_feeds(const Execute& execute, const SubscriptionList& list) {
  view::RemovalTotals totals{.rejected = list.rejected.size()};
  for (std::span rest{list.urls}; !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), largest_import));
    totals.removed += run(execute, RemoveFeeds{{batch.begin(), batch.end()}}).rows.at(0);
    rest = rest.subspan(batch.size());
  }
  totals.not_subscribed = list.urls.size() - totals.removed;
  return totals;
}

void export_feeds(const Execute& execute, ExportFormat format,
                  const std::function<void(std::string_view)>& write) {
  if (format == ExportFormat::json_lines) {
    return export_pages<ExportFeeds>(
        execute, [](const auto& feed) { return dump(json_of(feed)) + "\n"; }, write, "");
  }
  if (format == ExportFormat::urls) {
    return export_pages<ListFeeds>(
        execute, [](const auto& feed) { return feed.url.text() + "\n"; }, write, "");
  }
  const auto outline = [](const auto& feed) {
    return opml_outline(feed.url.text(), feed.title, feed.site_url);
  };
  export_pages<ListFeeds>(execute, outline, write, opml_start());
  write(opml_end());
}

ExportFormat export_format(std::string_view name) {
  if (name == "jsonl") return ExportFormat::json_lines;
  return name == "urls" ? ExportFormat::urls : ExportFormat::opml;
}

}  // namespace serene
