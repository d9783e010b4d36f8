#include "formats/text/date.hpp"

#include <vector>

#include "formats/text/date_words.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

// A date is read as a time of day with its zone, and around it the day, in whichever order.
namespace serene {
namespace {

namespace chrono = std::chrono;

constexpr std::size_t longest_date = 100;

int number_in(std::string_view digits) {
  constexpr std::uint64_t too_large_for_any_field = 99999;
  const auto number = whole_number(digits).value_or(too_large_for_any_field);
  return static_cast<int>(std::min(number, too_large_for_any_field));
}

std::optional<chrono::sys_days> day_from(int year, int month, int day) {
  if (year > 9999 || month > 12 || day > 31) return std::nullopt;
  const auto date = chrono::year{year} / month / day;
  return date.ok() ? std::optional{chrono::sys_days{date}} : std::nullopt;
}

int year_in(std::string_view digits) {
  const int year = number_in(digits);
  if (digits.size() != 2) return year;
  return year < 70 ? 2000 + year : 1900 + year;
}

std::optional<chrono::sys_days> numeric_day(const std::vector<std::string_view>& numbers,
                                            bool dotted) {
  if (numbers.size() == 1 && numbers[0].size() == 8) {
    return day_from(number_in(numbers[0].substr(0, 4)), number_in(numbers[0].substr(4, 2)),
                    number_in(numbers[0].substr(6)));
  }
  if (numbers.size() != 3) return std::nullopt;
  const int first = number_in(numbers[0]);
  const int second = number_in(numbers[1]);
  const int third = number_in(numbers[2]);
  if (numbers[0].size() == 4) return day_from(first, second, third);
  if (numbers[2].size() != 4) return std::nullopt;
  if (second > 12) return day_from(third, first, second);
  // With slashes, 01/02 is January in America and February elsewhere.
  if (dotted || first > 12 || first == second) return day_from(third, second, first);
  return std::nullopt;
}

std::optional<chrono::sys_days> read_day(std::string_view text) {
  const bool dotted = contains(text, ".") && !contains(text, "/") && !contains(text, "-");
  const auto weekday = lower_case(text.substr(0, text.find(',')));
  if (is_one_of(weekday, {"mar", "mar."})) take_through(text, ",");  // Tuesday in Romance languages
  std::vector<std::string_view> numbers;
  std::optional<unsigned> month;
  while (!text.empty()) {
    const auto word = take_while(text, [](char c) { return is_letter(c) || !is_ascii(c); });
    if (const auto named = month_named(word)) month = named;
    const auto digits = take_while(text, is_digit);
    if (!digits.empty()) numbers.push_back(digits);
    if (word.empty() && digits.empty()) text.remove_prefix(1);
  }
  if (!month) return numeric_day(numbers, dotted);
  if (numbers.size() != 2) return std::nullopt;
  if (numbers[0].size() == 4) std::swap(numbers[0], numbers[1]);
  return day_from(year_in(numbers[1]), static_cast<int>(*month), number_in(numbers[0]));
}

// "+0100", "-05:30" or "+1".
std::optional<chrono::minutes> take_offset(std::string_view& rest) {
  const int sign = rest.starts_with('-') ? -1 : 1;
  rest.remove_prefix(1);
  take(rest, " ");
  auto hours = take_while(rest, is_digit);
  std::string_view minutes = "0";
  if (take(rest, ":")) {
    minutes = take_while(rest, is_digit);
  } else if (hours.size() > 2) {
    minutes = hours.substr(hours.size() - 2);
    hours.remove_suffix(2);
  }
  if (number_in(hours) > 14 || number_in(minutes) > 59) return std::nullopt;
  return sign * (chrono::hours{number_in(hours)} + chrono::minutes{number_in(minutes)});
}

// Takes a zone's name, its offset, or both. No zone is UTC; an unknown one is nothing.
std::optional<chrono::minutes> take_zone(std::string_view& rest) {
  take_while(rest, is_space);
  take(rest, "(");
  take(rest, "Etc/");
  auto after = rest;
  const auto name = take_while(after, is_letter);
  if (month_named(name)) return 0min;  // the day follows the time
  rest = after;
  take_while(rest, is_space);
  if (name.empty() && (take(rest, "0000") || take(rest, "00:00"))) return 0min;  // a lost "+"
  const bool has_offset =
      rest.starts_with('+') || (rest.size() > 1 && rest[0] == '-' && is_digit(rest[1]));
  // JavaScript adds a remark such as "(Central European Time)".
  if (has_offset) rest = rest.substr(0, rest.find('('));
  if (has_offset) return take_offset(rest);
  return name.empty() ? 0min : zone_named(name);
}

// Applies AM or PM, which follows the time or, in East Asia, comes `before` it.
int hour_of_day(int hour, std::string_view before, std::string_view& rest) {
  take_while(rest, is_space);
  const auto is_before = [before](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [before](auto word) { return contains(before, word); });
  };
  auto after = rest;
  auto word = lower_case(take_while(after, [](char c) { return is_letter(c) || c == '.'; }));
  std::erase(word, '.');
  if (word == "am" || word == "pm") rest = after;
  if (word == "pm" || is_before({"오후", "下午", "午後"})) return hour < 12 ? hour + 12 : hour;
  if (word == "am" || is_before({"오전", "上午", "午前"})) return hour == 12 ? 0 : hour;
  return hour;
}

// Takes the time and its zone, and gives the time since midnight UTC.
std::optional<chrono::seconds> take_time(std::string_view before, std::string_view& rest) {
  auto hours = take_while(rest, is_digit);
  std::string_view minutes;
  std::string_view seconds = "0";
  if (take(rest, ":")) {
    minutes = take_while(rest, is_digit);
    if (take(rest, ":")) seconds = take_while(rest, is_digit);
  } else if (hours.size() == 4 || hours.size() == 6) {
    if (hours.size() == 6) seconds = hours.substr(4);
    minutes = hours.substr(2, 2);
    hours = hours.substr(0, 2);
  }
  if (take(rest, ".") || take(rest, ",") || take(rest, ":")) take_while(rest, is_digit);
  const auto time = chrono::hours{hour_of_day(number_in(hours), before, rest)} +
                    chrono::minutes{number_in(minutes)} + chrono::seconds{number_in(seconds)};
  const auto zone = take_zone(rest);
  if (!zone || time > 24h || number_in(minutes) > 59 || number_in(seconds) > 60)
    return std::nullopt;
  return time - *zone;
}

// Where the time of day starts: at the digits before the first colon, or after ISO 8601's "T".
std::size_t start_of_time(std::string_view text) {
  if (text.size() > 9 && text[8] == 'T' && whole_number(text.substr(0, 8))) return 9;
  auto start = text.find(':');
  if (start == std::string_view::npos) return text.size();
  while (start > 0 && is_digit(text[start - 1])) --start;
  return start;
}

// Locales put special spaces into dates, such as a narrow one before "PM", and a real minus sign.
std::string in_plain_characters(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (take(text, "\u00A0") || take(text, "\u2009") || take(text, "\u202F")) {
      plain += ' ';
    } else if (take(text, "\u2212")) {
      plain += '-';
    } else {
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  return plain;
}

std::optional<Time> read_date(std::string_view text) {
  const auto before = text.substr(0, start_of_time(text));
  auto rest = text.substr(before.size());
  // The digits of "2026-03-03+01:00" are a zone and no time of day.
  if (before.ends_with('+')) return read_day(before);
  const auto time = rest.empty() ? 0s : take_time(before, rest);
  const auto day =
      rest.empty() ? read_day(before) : read_day(std::string{before}.append(" ").append(rest));
  if (!time || !day) return std::nullopt;
  return *day + *time;
}

// As in "2026-03-03 15:05 Europe/Paris".
std::optional<Time> read_date_in_region(std::string_view text) {
  const auto region = text.substr(text.rfind(' ') + 1);
  const auto local = read_date(text.substr(0, text.size() - region.size()));
  return local ? from_local_time(*local, region) : std::nullopt;
}

// Unix time in seconds or milliseconds, or 20260303140500.
std::optional<Time> read_digits(std::string_view digits) {
  if (digits.size() == 10 || digits.size() == 13) {
    return Time{chrono::seconds{*whole_number(digits.substr(0, 10))}};
  }
  return digits.size() == 14 ? read_date(std::string{digits}.insert(8, "T")) : read_date(digits);
}

}  // namespace

std::optional<Time> parse_date(std::string_view text) {
  text = trimmed(text);
  if (text.empty() || text.size() > longest_date) return std::nullopt;
  const auto plain = in_plain_characters(text);
  auto date = whole_number(plain) ? read_digits(plain) : read_date(plain);
  if (!date) date = read_date_in_region(plain);
  // Year 1 is what some generators write for a missing date.
  constexpr Time earliest = chrono::sys_days{chrono::year{1000} / 1 / 1};
  return date >= earliest && date < end_of_time ? date : std::nullopt;
}

bool has_time_of_day(std::string_view text) {
  const auto colon = text.find(':');
  return colon != std::string_view::npos && colon >= 2 && text.substr(colon - 2, 5) != "00:00";
}

}  // namespace serene
