#include "cli/client/events.hpp"

#include <algorithm>

#include "cli/signals.hpp"

namespace serene {

EventPrinter::EventPrinter(Execute execute, const Arguments& arguments, const Console& console,
                           Filter filter)
    : execute_{std::move(execute)},
      next_{request_from<ReadEvents>(arguments)},
      limit_{arguments},
      console_{console},
      filter_{std::move(filter)},
      warnings_{console} {}

bool EventPrinter::print_page() {
  next_.limit = limit_.for_next_page();
  const auto page = run(execute_, next_);
  warnings_.print(page.warnings);
  std::string text;
  for (const auto& event : page.rows) {
    if (filter_ && !filter_(event) && !console_.json) continue;
    text += console_.json ? dump(json_of(event)) + "\n" : event_view(console_, json_of(event));
  }
  console_.write(text);
  next_.after = page.cursor;
  limit_.count(page.rows.size());
  if (page.rows.empty()) return false;
  if (!next_.consumer.empty()) run(execute_, Acknowledge{next_.consumer, page.cursor});
  return true;
}

void print_events(const Execute& execute, const Arguments& arguments, const Console& console) {
  const bool follow = arguments.contains("follow");
  catch_stop_signals();
  EventPrinter printer{execute, arguments, console};
  bool started = false;
  std::string last_failure;
  while (!stop_requested() && !printer.reached_limit()) {
    try {
      const bool printed = printer.print_page();
      started = true;
      last_failure.clear();
      if (printed) continue;
      if (!follow) return;
    } catch (const Failure& failure) {
      // A follower outlasts a restart or a takeover.
      const auto code = failure.error().code;
      const bool passing = code == ErrorCode::no_node || code == ErrorCode::unavailable;
      if (!follow || !started || !passing) throw;
      if (last_failure != failure.what())
        console.note("warning: " + failure.error().message + "; still trying");
      last_failure = failure.what();
    }
    sleep_unless_stopped(event_poll_interval);
  }
}

}  // namespace serene
