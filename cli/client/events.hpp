#pragma once

#include "cli/client/pages.hpp"
#include "cli/output/views.hpp"
#include "messages/command.hpp"
#include "messages/commands/events.hpp"

namespace serene {

// How often to ask again once the log is drained.
constexpr Duration event_poll_interval = 250ms;

// Prints the event log from where a consumer left off. An event is acknowledged only once it has
// been written out, so a crash can repeat one but never lose one.
class EventPrinter {
 public:
  // Whether an event gets a line of its own. With --json every one does.
  using Filter = std::function<bool(const Event&)>;

  // The arguments are those of `events`.
  EventPrinter(Execute execute, const Arguments& arguments, const Console& console,
               Filter filter = {});

  // False if there was nothing to print.
  bool print_page();

  bool reached_limit() const { return limit_.reached(); }

 private:
  Execute execute_;
  ReadEvents next_;
  RowLimit limit_;
  const Console& console_;
  Filter filter_;
  WarningPrinter warnings_;
};

void print_events(const Execute& execute, const Arguments& arguments, const Console& console);

}  // namespace serene
