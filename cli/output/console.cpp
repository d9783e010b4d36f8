#include "cli/output/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <iostream>
#include <limits>

#include "messages/json.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// As after `serenebot feeds | head`, which deserves no message.
class ReaderGone : public std::exception {};

std::size_t terminal_size(bool terminal, unsigned short winsize::* side) {
  winsize size{};
  if (terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.*side > 0) return size.*side;
  return std::numeric_limits<std::size_t>::max();
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Console Console::standard() {
  const bool capable = environment("TERM") != "dumb";
  const bool terminal = capable && isatty(STDOUT_FILENO) != 0;
  return {.out = std::cout,
          .err = std::cerr,
          .terminal = terminal,
          .colour = terminal && environment("NO_COLOR").empty(),
          .progress = capable && isatty(STDERR_FILENO) != 0};
}

void Console::write(std::string_view text) const {
  errno = 0;
  if (out << text << std::flush) return;
  if (errno == EPIPE) throw ReaderGone{};
  throw Failure{ErrorCode::bad_file,
                fmt::format("cannot write to standard output: {}", std::strerror(errno))};
}

void Console::note(std::string_view text) const {
  err << printable(text) + "\n";
}

void Console::report(const Error& error) const {
  if (json && out << dump(json_of(view::Failure{view_of(error)})) << '\n' << std::flush) return;
  note("serenebot: " + error.message);
  if (error.retry_at && *error.retry_at < end_of_time) {
    note("  try again after " + to_rfc3339(*error.retry_at));
  }
  const auto* const offer =
      error.code == ErrorCode::not_found ? "  did you mean " : "  the page announces ";
  for (const auto& url : error.candidates) note(offer + url);
}

int Console::reporting_failure(const std::function<int()>& work) const {
  try {
    return work();
  } catch (const ReaderGone&) {
    return 1;
  } catch (const Failure& failure) {
    report(failure.error());
    return exit_status(failure.error().code);
  } catch (const std::exception& exception) {
    report({ErrorCode::unavailable, exception.what()});
    return 1;
  }
}

std::string Console::styled(std::string_view text, Style style) const {
  if (!colour || style == Style::plain) return std::string{text};
  constexpr std::array codes{0, 1, 2, 32, 33, 31};
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(style)), text);
}

std::size_t Console::width() const {
  return terminal_size(terminal, &winsize::ws_col);
}

std::size_t Console::height() const {
  return terminal_size(terminal, &winsize::ws_row);
}

int exit_status(ErrorCode code) {
  if (code == ErrorCode::no_node) return 3;
  return code == ErrorCode::usage || code == ErrorCode::bad_config ? 2 : 1;
}

}  // namespace serene
