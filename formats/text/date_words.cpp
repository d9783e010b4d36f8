#include "formats/text/date_words.hpp"

#include <unicode/dtfmtsym.h>
#include <unicode/locid.h>
#include <unicode/timezone.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

using Months = std::map<std::string, unsigned>;
using Symbols = icu::DateFormatSymbols;

std::string folded(icu::UnicodeString word) {
  std::string text;
  word.foldCase().toUTF8String(text);
  std::erase(text, '.');
  return text;
}

void add_months(const Symbols& symbols, Months& months) {
  for (const auto context : {Symbols::FORMAT, Symbols::STANDALONE}) {
    for (const auto width : {Symbols::WIDE, Symbols::ABBREVIATED}) {
      int count = 0;
      const auto* names = symbols.getMonths(count, context, width);
      unsigned number = 0;
      for (const auto& name : std::span{names, static_cast<std::size_t>(count)}) {
        months.emplace(folded(name), ++number);
      }
    }
  }
}

const Months& foreign_months() {
  static const auto months = [] {
    Months table;
    for (const char* language : {"de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "pl", "ru",
                                 "uk", "tr", "el", "hu", "ro", "id"}) {
      UErrorCode status = U_ZERO_ERROR;
      const Symbols symbols{icu::Locale{language}, status};
      if (status <= U_ZERO_ERROR) add_months(symbols, table);
    }
    return table;
  }();
  return months;
}

}  // namespace

std::optional<unsigned> month_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> english{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  if (word.size() < 3) return std::nullopt;
  const auto lower = lower_case(word);
  for (unsigned index = 0; index < english.size(); ++index) {
    if (english.at(index).starts_with(lower)) return index + 1;
  }
  // Spares nearly every date the other languages.
  if (is_one_of(lower, {"mon", "tue", "wed", "thu", "fri", "sat", "sun"})) return std::nullopt;
  const auto& months = foreign_months();
  const auto found = months.find(folded(icu::UnicodeString::fromUTF8(lower)));
  return found == months.end() ? std::nullopt : std::optional{found->second};
}

std::optional<std::chrono::minutes> zone_named(std::string_view word) {
  using namespace std::chrono_literals;
  static const std::map<std::string, std::chrono::minutes> zones{
      {"z", 0h},        {"ut", 0h},       {"utc", 0h},      {"gmt", 0h},   {"wet", 0h},
      {"west", 1h},     {"bst", 1h},      {"cet", 1h},      {"met", 1h},   {"mez", 1h},
      {"cest", 2h},     {"mest", 2h},     {"mesz", 2h},     {"eet", 2h},   {"sast", 2h},
      {"eest", 3h},     {"msk", 3h},      {"pkt", 5h},      {"wib", 7h},   {"ict", 7h},
      {"hkt", 8h},      {"sgt", 8h},      {"awst", 8h},     {"jst", 9h},   {"kst", 9h},
      {"acst", 570min}, {"aest", 10h},    {"acdt", 630min}, {"aedt", 11h}, {"nzst", 12h},
      {"nzdt", 13h},    {"ndt", -150min}, {"nst", -210min}, {"brt", -3h},  {"adt", -3h},
      {"ast", -4h},     {"at", -4h},      {"edt", -4h},     {"est", -5h},  {"et", -5h},
      {"cdt", -5h},     {"cst", -6h},     {"ct", -6h},      {"mdt", -6h},  {"mst", -7h},
      {"mt", -7h},      {"pdt", -7h},     {"pst", -8h},     {"pt", -8h},   {"akdt", -8h},
      {"akst", -9h},    {"hst", -10h}};
  const auto found = zones.find(lower_case(word));
  return found == zones.end() ? std::nullopt : std::optional{found->second};
}

std::optional<Time> from_local_time(Time local, std::string_view region) {
  if (!contains(region, "/")) return std::nullopt;  // ICU also gives "IST" a meaning
  const std::unique_ptr<icu::TimeZone> zone{
      icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(region))};
  if (*zone == icu::TimeZone::getUnknown()) return std::nullopt;
  UErrorCode status = U_ZERO_ERROR;
  int standard = 0;
  int summer = 0;
  zone->getOffset(static_cast<UDate>(local.time_since_epoch().count()), UBool{1}, standard, summer,
                  status);
  return local - Duration{standard + summer};
}

}  // namespace serene
