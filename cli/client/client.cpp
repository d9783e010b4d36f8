#include "cli/client/client.hpp"

#include <filesystem>

#include "cli/client/events.hpp"
#include "cli/client/pages.hpp"
#include "cli/client/subscription_lists.hpp"
#include "cli/client/top.hpp"
#include "cli/signals.hpp"
#include "messages/commands/images.hpp"
#include "messages/commands/nodes.hpp"
#include "messages/commands/stats.hpp"
#include "util/files.hpp"

namespace serene {
namespace {

int import_file(const std::string& file, const Execute& execute, const Console& console) {
  auto list = read_subscription_list(file, console);
  const auto totals = import_feeds(execute, list, console);
  show(console,
       {{"added", totals.added}, {"already", totals.already}, {"rejected", list.rejected.size()}});
  return totals.added + totals.already == 0 && !list.rejected.empty() ? 1 : 0;
}

int unsubscribe_file(const Invocation& call, const Execute& execute, const Console& console) {
  if (call.has("file") == call.has("url"))
    throw Failure{ErrorCode::usage, "give either a URL or --file FILE"};
  const auto totals = remove_feeds(execute, read_subscription_list(call.value("file"), console));
  show(console, json_of(totals));
  return totals.removed + totals.not_subscribed == 0 && totals.rejected > 0 ? 1 : 0;
}

void export_list(const Invocation& call, const Execute& execute, const Console& console) {
  auto format = export_format(call.value("format"));
  if (console.json) format = ExportFormat::json_lines;
  export_feeds(execute, format, [&](std::string_view text) {
    throw_if_stop_requested();
    console.write(text);
  });
}

void save_icon(const Invocation& call, const Execute& execute, const Console& console) {
  const auto found = run(execute, request_from<GetIcon>(call.arguments())).rows.at(0);
  if (call.value("output") == "-") return console.write(found.bytes);
  write_file(call.value("output"), found.bytes);
  show(console, json_of(found));
}

// Follows the cursor to the end, or to the limit.
void print_rows(const Invocation& call, const Execute& execute, const Console& console) {
  auto arguments = call.arguments();
  RowLimit limit{arguments};
  RowPrinter printer{console, *call.spec};
  WarningPrinter warnings{console};
  bool any = false;
  do {
    throw_if_stop_requested();
    arguments["limit"] = std::to_string(limit.for_next_page());
    const auto page = run(execute, *call.spec, arguments);
    warnings.print(page.warnings);
    printer.print(page.rows);
    limit.count(page.rows.size());
    any |= !page.rows.empty();
    arguments["after"] = page.cursor;
  } while (!arguments["after"].empty() && !limit.reached());
  if (!any && !console.json) console.note("No " + std::string{call.spec->name} + ".");
}

}  // namespace

int run_control(const Invocation& call, const Execute& execute, const Console& console) {
  const auto& spec = *call.spec;
  if (spec.is<ImportList>()) return import_file(call.value("file"), execute, console);
  if (spec.is<UnsubscribeFeed>() && (call.has("file") || !call.has("url")))
    return unsubscribe_file(call, execute, console);
  if (spec.is<ExportList>()) {
    export_list(call, execute, console);
  } else if (spec.is<ReadEvents>()) {
    print_events(execute, call.arguments(), console);
  } else if (spec.is<WatchActivity>()) {
    run_top(execute, console);
  } else if (spec.is<GetIcon>() && call.has("output")) {
    save_icon(call, execute, console);

  } else {
    print_rows(call, execute, console);
  }
  if (spec.is<RotateKeys>()) {
    console.note(
        "The nodes switch by themselves. If you have registered with a verifier, as with "
        "Cloudflare, see that it has the new key before that signs.");
  }
  return 0;
}

}  // namespace serene
