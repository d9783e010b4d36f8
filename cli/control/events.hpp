#pragma once

#include "cli/output/views.hpp"
#include "messages/command.hpp"

namespace serene {

// How often to ask again once the log is drained.
constexpr Duration event_poll_interval = 250ms;

// Prints the event log from where a consumer left off. An event is acknowledged only once it has
// been written out, so a crash can repeat one but never lose one.
class EventPrinter {
 public:
  // `command` is an "events" command, whose "limit" counts for all pages together.
  EventPrinter(const Execute& execute, Command command, const Console& console);

  // False if there was nothing to print.
  bool print_page();

  bool reached_limit() const { return wanted_ == 0; }

 private:
  Execute execute_;
  Execute read_;
  Command command_;
  const Console& console_;
  RowPrinter printer_;
  std::size_t wanted_;
};

void print_events(const Execute& execute, Command command, bool follow, const Console& console);

}  // namespace serene
