#include "cli/output/views.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cli/output/answers.hpp"
#include "cli/output/cells.hpp"

namespace serene {
namespace {

Cells header_of(const Columns& columns) {
  Cells header;
  for (const auto key : columns) {
    auto label = label_of(key);
    for (char& letter : label) letter = static_cast<char>(std::toupper(letter));
    header.push_back({.text = label, .style = Style::bold, .beneath = key == "trouble"});
  }
  return header;
}

std::vector<Cells> cells_of(const Columns& columns, const Json& rows) {
  const auto now = time_now();
  std::vector<Cells> cells;
  for (const auto& row : rows) {
    auto& line = cells.emplace_back();
    for (const auto key : columns) line.push_back(brief_cell(key, member(row, key), now));
  }
  return cells;
}

// Entries and nodes have more members than a line has room for.
Columns nested_columns(const std::string& key, const Json& first_row) {
  if (key == "entries") return control_command(key).columns;
  if (key == "nodes") {
    return {"name", "up", "ready", "shards", "feeds", "polls", "errors", "overdue", "trouble"};
  }
  Columns columns;
  for (const auto& item : first_row.items()) columns.emplace_back(item.key());
  return columns;
}

std::string array_view(const Console& console, const std::string& key, const Json& items) {
  const auto heading = "\n" + console.styled(label_of(key), Style::dim) + "\n";
  if (items.front().is_object()) {
    return heading + table_view(console, nested_columns(key, items.front()), items, 2);
  }
  auto text = heading;
  for (const auto& item : items) text += "  " + brief_cell(key, item, {}).text + "\n";
  return text;
}

}  // namespace

std::string record_view(const Console& console, const Json& record) {
  std::size_t width = 0;
  for (const auto& item : record.items()) width = std::max(width, label_of(item.key()).size());
  const auto now = time_now();
  std::string values;
  std::string arrays;
  for (const auto& [key, value] : record.items()) {
    if (value.is_array() && !value.empty()) {
      arrays += array_view(console, key, value);
      continue;
    }
    const auto cell = full_cell(key, value, now);
    values += console.styled(fmt::format("{:<{}}  ", label_of(key), width), Style::dim) +
              console.styled(cell.text, cell.style) + "\n";
  }
  return values.empty() && !arrays.empty() ? arrays.substr(1) : values + arrays;
}

std::string table_view(const Console& console, const Columns& columns, const Json& rows,
                       std::size_t indent) {
  return TextTable{console, header_of(columns), indent}.render(cells_of(columns, rows));
}

std::string event_view(const Console& console, const Json& event) {
  const auto text = [](const Json& object, std::string_view key) {
    return brief_cell("", member(object, key), {}).text;
  };
  const auto type = text(event, "type");
  const auto& entry = member(event, "entry");
  auto kind = type == "entry" ? text(event, "change") : type;
  if (member(event, "backfill") == true && kind == "new") kind = "earlier";
  std::string what;
  if (type == "entry") {
    const auto title = text(entry, member(entry, "title").is_null() ? "summary" : "title");
    what = console.styled(cut_to_width(title, 100), Style::bold);
    if (!member(entry, "url").is_null()) what += "  " + text(entry, "url");
    what += console.styled("  in " + text(event, "feed_url"), Style::dim);
  } else if (type == "feed") {
    what = fmt::format("{} is {}{}", text(event, "feed_url"),
                       text(event, "status") == "backoff" ? "in " : "", text(event, "status"));
    if (text(event, "fetch_url") != text(event, "feed_url")) {
      what += ", and fetched from " + text(event, "fetch_url");
    }
    if (const auto& error = member(member(event, "feed"), "last_error"); !error.is_null())
      what += ": " + text(error, "message");
  } else {
    what =
        text(event, type + "_url") + console.styled("  for " + text(event, "feed_url"), Style::dim);
  }
  const auto style = kind == "new" ? Style::good : Style::caution;
  return fmt::format("{}  {}  {}\n", console.styled(text(event, "at"), Style::dim),
                     console.styled(fmt::format("{:<7}", kind), style), what);
}

void show(const Console& console, const Json& record) {
  console.write(console.json ? dump(record) + "\n" : record_view(console, record));
}

RowPrinter::RowPrinter(const Console& console, const CommandSpec& spec)
    : console_{console}, spec_{spec}, table_{console, header_of(spec.columns)} {}

void RowPrinter::print(const std::vector<Json>& rows) {
  if (!console_.json && !spec_.columns.empty())
    return console_.write(table_.render(cells_of(spec_.columns, rows)));
  std::string text;
  for (const auto& row : rows)
    text += console_.json ? dump(row) + "\n" : answer_view(console_, spec_, row);
  console_.write(text);
}

}  // namespace serene
