#pragma once

#include <array>
#include <string_view>

#include "model/purposes.hpp"

namespace serene {

struct TimeUnitWords {
  std::string_view one;   // such as "{} day"
  std::string_view many;  // such as "{} days"
};

// All the words of the public page in one language. Figures, names and addresses are {slots} that
// bot_page.cpp fills.
struct Language {
  std::string_view code;
  std::string_view own_name;
  std::string_view list_separator;
  std::array<TimeUnitWords, 4> time_units;  // days, hours, minutes, seconds

  std::array<std::string_view, 4> columns;  // the headings of the table of purposes
  // Its cells, each in the order of its enumeration.
  std::array<std::string_view, purpose_table.size()> purposes;
  std::array<std::string_view, 3> disallow;
  std::array<std::string_view, 3> crawl_delay;
  std::array<std::string_view, 2> address;  // any, then listed

  std::string_view body;
  std::string_view websub;   // a part of the body, left out while WebSub is off
  std::string_view contact;  // left out if none is configured
};

extern const Language english;
extern const Language spanish;
extern const Language japanese;

}  // namespace serene
