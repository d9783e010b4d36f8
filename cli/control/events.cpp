#include "cli/control/events.hpp"

#include <algorithm>

#include "cli/control/ask.hpp"
#include "cli/signals.hpp"

namespace serene {

EventPrinter::EventPrinter(const Execute& execute, Command command, const Console& console)
    : execute_{execute},
      read_{without_repeated_warnings(execute)},
      command_{std::move(command)},
      console_{console},
      printer_{console, *find_command("events")},
      wanted_{take_limit(command_)} {}

bool EventPrinter::print_page() {
  limit_page(command_, wanted_);
  const auto reply = ask(read_, command_, console_);
  printer_.print(reply.rows);
  command_.arguments["after"] = reply.cursor;
  wanted_ -= std::min(wanted_, reply.rows.size());
  if (reply.rows.empty()) return false;
  if (const auto consumer = command_.argument("consumer"); !consumer.empty()) {
    ask(execute_, {"ack", {{"consumer", consumer}, {"receipt", reply.cursor}}}, console_);
  }
  return true;
}

void print_events(const Execute& execute, Command command, bool follow, const Console& console) {
  catch_stop_signals();
  EventPrinter printer{execute, std::move(command), console};
  bool started = false;
  std::string trouble;
  while (!stop_requested() && !printer.reached_limit()) {
    try {
      const bool printed = printer.print_page();
      started = true;
      trouble.clear();
      if (printed) continue;
      if (!follow) return;
    } catch (const Failure& failure) {
      // A follower outlasts a restart or a takeover.
      const auto code = failure.error().code;
      const bool passing = code == ErrorCode::no_node || code == ErrorCode::unavailable;
      if (!follow || !started || !passing) throw;
      if (trouble != failure.what())
        console.note("warning: " + failure.error().message + "; still trying");
      trouble = failure.what();
    }
    sleep_unless_stopped(event_poll_interval);
  }
}

}  // namespace serene
