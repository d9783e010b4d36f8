#include "formats/text/date.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"
#include "util/codec.hpp"

namespace serene::fuzz {

void date_target(std::string_view bytes) {
  const auto date = parse_date(bytes);
  require(date == parse_date(" " + std::string{bytes} + "\r\n"), "padding does not matter", bytes);
  if (date) {
    require(decode<Time>(encode(*date)) == *date, "a date can be stored", bytes);
    require(parse_date(to_rfc3339(*date)) == date, "a date reads back as it is shown", bytes);
  }
  if (const auto duration = parse_duration(bytes)) {
    require(*duration >= 0ms && *duration <= 36'500 * one_day, "a duration is bounded", bytes);
    const auto shown = parse_duration(describe(*duration));
    require(shown && *shown <= *duration && *duration - *shown < 1h,
            "a duration is shown to within its smaller unit", bytes);
  }
}

}  // namespace serene::fuzz
