#include "cli/output/text_table.hpp"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>

namespace serene {
namespace {

constexpr std::size_t gap = 2;

// The width of the character at `at`, which moves past it.
std::size_t next_width(std::string_view text, std::size_t& at) {
  UChar32 character = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro
  U8_NEXT_OR_FFFD(text, at, text.size(), character);
  if ((U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) return 0;
  const auto kind = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
  return kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
}

}  // namespace

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (std::size_t at = 0; at < text.size();) width += next_width(text, at);
  return width;
}

std::string cut_to_width(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string{text};
  std::size_t kept = 0;
  std::size_t at = 0;
  for (std::size_t used = 0; used < width; used += next_width(text, at)) kept = at;
  return std::string{text.substr(0, kept)} + "…";
}

TextTable::TextTable(const Console& console, Cells header, std::size_t indent)
    : console_{console},
      header_{std::move(header)},
      indent_{indent},
      columns_(header_.size() - (!header_.empty() && header_.back().beneath ? 1 : 0)) {
  measure(header_);
}

std::string TextTable::render(const std::vector<Cells>& rows) {
  if (rows.empty()) return {};
  for (const auto& row : rows) measure(row);
  fit_terminal();
  auto text = started_ ? "" : line(header_);
  started_ = true;
  for (const auto& row : rows) {
    text += line(row);
    if (row.size() > columns_.size() && row.back().text != "-")
      text += std::string(indent_ + gap, ' ') + console_.styled(row.back().text, row.back().style) +
              "\n";
  }
  return text;
}

void TextTable::measure(const Cells& row) {
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    auto& column = columns_[index];
    column.width = std::max(column.width, display_width(row[index].text));
    column.numeric |= row[index].numeric;
    column.whole |= row[index].whole;
  }
}

void TextTable::fit_terminal() {
  static constexpr std::size_t narrowest = 16;
  const auto spare = [](const Column& column) {
    return column.whole ? 0 : column.width - std::min(column.width, narrowest);
  };
  auto total = indent_ + gap * (columns_.size() - 1);
  for (const auto& column : columns_) total += column.width;
  for (const auto available = console_.width(); total > available; --total) {
    auto& widest = *std::ranges::max_element(columns_, {}, spare);
    if (spare(widest) == 0) return;
    --widest.width;
  }
}

std::string TextTable::line(const Cells& row) const {
  std::string text;
  auto spaces = indent_;
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const auto& column = columns_[index];
    const auto shown = cut_to_width(row[index].text, column.width);
    const auto padding = column.width - display_width(shown);
    text.append(spaces + (column.numeric ? padding : 0), ' ');
    text += console_.styled(shown, row[index].style);
    spaces = gap + (column.numeric ? 0 : padding);
  }
  return text + "\n";
}

}  // namespace serene
