#include "cli/control/control.hpp"

#include <filesystem>

#include "base/files.hpp"
#include "cli/control/ask.hpp"
#include "cli/control/events.hpp"
#include "cli/control/subscription_lists.hpp"
#include "cli/control/top.hpp"

namespace serene {
namespace {

int import_file(const std::string& file, const Execute& execute, const Console& console) {
  const auto list = read_subscription_list(file, console);
  const auto totals = import_urls(execute, list.urls, console);
  show(console,
       {{"added", totals.added}, {"already", totals.already}, {"rejected", list.rejected.size()}});
  return list.urls.empty() && !list.rejected.empty() ? 1 : 0;
}

void save_icon(const Invocation& call, const Execute& execute, const Console& console) {
  const auto reply = ask(execute, call.command(), console);
  if (call.value("output") == "-") return console.write(reply.bytes);
  write_file(call.value("output"), reply.bytes);
  RowPrinter{console, *call.spec}.print(reply.rows);
}

void print_rows(const Invocation& call, const Execute& execute, const Console& console) {
  auto command = call.command();
  if (call.has("dir")) {
    // The node works in another folder.
    command.arguments["dir"] = std::filesystem::absolute(call.value("dir")).lexically_normal();
  }
  RowPrinter printer{console, *call.spec};
  const auto count =
      for_each_page(execute, command, console, [&](const auto& rows) { printer.print(rows); });
  if (count == 0 && !console.json) console.note("No " + command.name + ".");
}

}  // namespace

int run_control(const Invocation& call, const Execute& execute, const Console& console) {
  const auto name = call.spec->name;
  if (name == "import") return import_file(call.value("file"), execute, console);
  if (name == "export") {
    export_feeds(execute, call.value_or("format", "opml"), console);
  } else if (name == "events") {
    print_events(execute, call.command(), call.has("follow"), console);
  } else if (name == "top") {
    run_top(execute, console);
  } else if (name == "icon" && call.has("output")) {
    save_icon(call, execute, console);
  } else {
    print_rows(call, execute, console);
  }
  return 0;
}

}  // namespace serene
