#pragma once

#include <termios.h>

#include <optional>
#include <string_view>

#include "cli/output/console.hpp"

namespace serene {

// Takes the whole terminal while it lives, and gives it back as it was.
class Screen {
 public:
  explicit Screen(const Console& console);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  // Replaces what is shown. What does not fit is left out.
  void draw(std::string_view lines) const;

  // False once q is pressed or a stop is requested.
  bool wait_unless_quit(Duration duration) const;

 private:
  const Console& console_;
  std::optional<termios> keyboard_;  // its former settings, if standard input is a terminal
};

}  // namespace serene
