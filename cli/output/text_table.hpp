#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cli/output/console.hpp"

namespace serene {

// How many terminal columns printable UTF-8 takes: two for 潮, none for a combining accent.
std::size_t display_width(std::string_view text);

// Ends with "…" if it had to be cut.
std::string cut_to_width(std::string_view text, std::size_t width);

struct Cell {
  std::string text;  // already printable
  Style style = Style::plain;
  bool numeric = false;  // its column is aligned to the right
  bool whole = false;    // never cut, because people copy it
  bool beneath = false;  // of the last header: its cells are sentences, each on a line of its own
};

using Cells = std::vector<Cell>;

// Aligned columns. Rows may come in batches, so that a long list is never held in memory.
class TextTable {
 public:
  TextTable(const Console& console, Cells header, std::size_t indent = 0);

  // The first batch with any rows comes with the header.
  std::string render(const std::vector<Cells>& rows);

 private:
  struct Column {
    std::size_t width = 0;
    bool numeric = false;
    bool whole = false;
  };

  void measure(const Cells& row);
  void fit_terminal();
  std::string line(const Cells& row) const;

  const Console& console_;
  Cells header_;
  std::size_t indent_;
  std::vector<Column> columns_;
  bool started_ = false;
};

}  // namespace serene
