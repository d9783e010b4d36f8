#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>

#include "util/error.hpp"

namespace serene {

enum class Style : std::uint8_t { plain, bold, dim, good, caution, bad };

// Where a command's output goes, and what that place can show.
struct Console {
  std::ostream& out;
  std::ostream& err;
  bool json = false;
  bool terminal = false;  // `out` is one
  bool colour = false;
  bool progress = false;  // `err` is a terminal

  static Console standard();

  // Throws unless the text has left the process.
  void write(std::string_view text) const;

  // For people, on `err`, whatever `json` says. These make their text printable.
  void note(std::string_view text) const;
  void report(const Error& error) const;

  // The status that `work` returns, or that of the exception it throws, which is reported.
  int reporting_failure(const std::function<int()>& work) const;

  std::string styled(std::string_view text, Style style) const;

  // Of the terminal as it is now. Without one there is no bound.
  std::size_t width() const;
  std::size_t height() const;
};

int exit_status(ErrorCode code);

}  // namespace serene
