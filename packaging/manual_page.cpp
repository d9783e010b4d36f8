#include <fmt/core.h>

#include <optional>

#include "cli/help.hpp"
#include "packaging/reference.hpp"

namespace serene {
namespace {

constexpr std::string_view opening = R"(.TH SERENEBOT 1 "" "serenebot )" SERENE_VERSION R"("
.SH NAME
serenebot \- polite fetcher of RSS, Atom and JSON feeds
.SH SYNOPSIS
.B serenebot
.RI [ OPTIONS ] " COMMAND " ...
.SH DESCRIPTION
.B serenebot
polls feeds from one node or a cluster, and logs what is new for applications to read.
It obeys robots.txt, spaces and signs its requests, and backs off when a site asks it to.
.PP
The first group of commands needs no running node.
The others go to any live node, cover the whole cluster, and also work at the prompt of
.BR "serenebot shell" .
)";

constexpr std::string_view closing = R"(.SH EXIT STATUS
0 when done, 1 when refused or failed, 2 for wrong usage or configuration,
and 3 when no node is reachable.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.IR cluster.conf ", else " /etc/serenebot/cluster.conf
The configuration, unless \-\-config names another.
.TP
.I ~/.local/state/serenebot/history
The shell's history.
.SH EXAMPLES
.TP
.B serenebot run https://blog.example/feed.xml
Poll one feed and print its entries, with no configuration.
.TP
.B serenebot feed https://blog.example/feed.xml
Find out why a feed is stale.
.TP
.B serenebot pause blog.example \-\-for 7d
Leave a site alone for a week.
.SH SEE ALSO
The manual in
.IR /usr/share/doc/serenebot ,
and the example configuration, alert rules and OpenAPI file in
.IR /usr/share/serenebot .
)";

std::string escaped(std::string_view text) {
  std::string roff = "\\&";  // so that a leading dot is no request
  for (const char letter : text) {
    if (letter == '-' || letter == '\\') roff += '\\';
    roff += letter;
  }
  return roff;
}

std::string item(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", escaped(term), escaped(meaning));
}

std::string items(const std::vector<Parameter>& parameters) {
  std::string roff;
  for (const auto& parameter : parameters) roff += item(synopsis(parameter), meaning(parameter));
  return roff;
}

}  // namespace

std::string manual_page() {
  auto roff = fmt::format("{}.SH OPTIONS\n{}.SH COMMANDS\n", opening,
                          items(common_options(Place::command_line)));
  std::optional<Topic> topic;
  for (const auto* spec : commands_at(Place::command_line)) {
    if (topic != spec->topic) roff += fmt::format(".SS {}\n", heading(spec->topic));
    topic = spec->topic;
    roff += item(synopsis(*spec),
                 std::string{spec->help} + ". For example: serenebot " + example_of(*spec));
    if (!spec->parameters.empty()) roff += ".RS\n" + items(spec->parameters) + ".RE\n";
  }
  return roff.append(closing);
}

}  // namespace serene
