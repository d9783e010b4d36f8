#pragma once

#include <string>
#include <vector>

#include "cli/output/text_table.hpp"
#include "messages/commands/table.hpp"
#include "messages/json.hpp"

namespace serene {

// A line for each value, then a table or a list for each array.
std::string record_view(const Console& console, const Json& record);

// `rows` is an array of objects. Gives "" for none.
std::string table_view(const Console& console, const Columns& columns, const Json& rows,
                       std::size_t indent = 0);

std::string event_view(const Console& console, const Json& event);

// Writes one result, as JSON or as a record.
void show(const Console& console, const Json& record);

// Writes the rows of a command's replies, a page at a time.
class RowPrinter {
 public:
  RowPrinter(const Console& console, const CommandSpec& spec);

  void print(const std::vector<Json>& rows);

 private:
  const Console& console_;
  const CommandSpec& spec_;
  TextTable table_;
};

}  // namespace serene
