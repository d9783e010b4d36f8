#include "cli/output/screen.hpp"

#include <poll.h>
#include <unistd.h>

#include <sstream>

#include "cli/signals.hpp"

namespace serene {
namespace {

// The alternate screen, with no cursor and no wrapping of long lines.
constexpr std::string_view enter = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view leave = "\x1b[?7h\x1b[?25h\x1b[?1049l";
constexpr std::string_view to_top_left = "\x1b[H";
constexpr std::string_view clear_line = "\x1b[2K";
constexpr std::string_view clear_below = "\x1b[J";

}  // namespace

Screen::Screen(const Console& console) : console_{console} {
  if (termios settings{}; tcgetattr(STDIN_FILENO, &settings) == 0) {
    keyboard_ = settings;
    settings.c_lflag &= ~(ICANON | ECHO);
    tcsetattr(STDIN_FILENO, TCSANOW, &settings);
  }
  console_.out << enter;
}

Screen::~Screen() {
  console_.out << leave << std::flush;
  if (keyboard_) tcsetattr(STDIN_FILENO, TCSAFLUSH, &*keyboard_);
}

void Screen::draw(std::string_view lines) const {
  std::istringstream input{std::string{lines}};
  std::string text{to_top_left};
  auto room = console_.height() - 1;
  for (std::string line; room > 0 && std::getline(input, line); --room) {
    text.append(clear_line).append(line).append("\n");
  }
  console_.write(text.append(clear_below) + console_.styled("q quits", Style::dim));
}

bool Screen::wait_unless_quit(Duration duration) const {
  if (!keyboard_) return sleep_unless_stopped(duration);
  pollfd keyboard{STDIN_FILENO, POLLIN, 0};
  if (!stop_requested() && poll(&keyboard, 1, static_cast<int>(duration.count())) > 0) {
    char key = 0;
    if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q') return false;
  }
  return !stop_requested();
}

}  // namespace serene
