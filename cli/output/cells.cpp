#include "cli/output/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/text/date.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// A node stops counting overdue polls at about this many.
constexpr double overdue_counted = 10'000;

std::optional<Time> time_in(std::string_view key, const Json& value) {
  const bool names_time = key == "at" || key == "published" || key == "updated" ||
                          key.ends_with("_at") || key.ends_with("_until") || key.ends_with("_from");
  if (!names_time || !value.is_string()) return std::nullopt;
  const auto text = value.get<std::string>();
  return text == to_rfc3339(end_of_time) ? end_of_time : parse_date(text);
}

std::string relative(Time time, Time now) {
  constexpr Duration long_ago = 60 * one_day;
  if (time >= end_of_time) return "further notice";
  const auto distance = std::chrono::abs(time - std::chrono::floor<std::chrono::seconds>(now));
  if (distance == 0s) return "now";
  if (distance > long_ago) return to_rfc3339(time).substr(0, std::size("2026-01-31") - 1);
  return time > now ? "in " + describe(distance) : describe(distance) + " ago";
}

std::string size_text(double bytes) {
  for (const auto& [unit, name] : {std::pair{1e9, "GB"}, {1e6, "MB"}, {1e3, "kB"}}) {
    if (bytes >= unit) return fmt::format("{:.1f} {}", bytes / unit, name);
  }
  return fmt::format("{} B", bytes);
}

Cell number_cell(std::string_view key, const Json& value) {
  const auto number = value.get<double>();
  if (key == "pid") return {value.dump()};
  if (key == "status") return {value.dump(), number >= 400 ? Style::bad : Style::plain};
  Cell cell{.numeric = true};
  if (key.ends_with("_seconds") || key == "crawl_delay" || key == "spacing" || key == "gap") {
    const std::chrono::duration<double> seconds{key.ends_with("lag_seconds") ? std::round(number)
                                                                             : number};
    cell.text = describe(std::chrono::round<Duration>(seconds));
  } else if (key.ends_with("_bytes") || key == "size") {
    cell.text = size_text(number);
  } else {
    cell.text = value.is_number_float() ? fmt::format("{:.1f}", number)
                                        : with_commas(value.get<std::int64_t>());
  }
  if (key == "overdue" && number >= overdue_counted) cell.text += "+";
  return cell;
}

Style style_of(std::string_view key, const std::string& text) {
  static const std::map<std::string, Style> statuses{
      {"active", Style::good},     {"found", Style::good},       {"backoff", Style::caution},
      {"resting", Style::caution}, {"retrying", Style::caution}, {"disallowed", Style::caution},
      {"gone", Style::bad}};
  if (key == "status" && statuses.contains(text)) return statuses.at(text);
  if (key == "up" || key == "ready" || key == "fit" || key.ends_with("allowed")) {
    return text == "yes" ? Style::good : Style::bad;
  }
  if (key == "waiting_for" || key == "pause_reason") return Style::caution;
  return key.ends_with("error") || key == "trouble" ? Style::bad : Style::plain;
}

// An error is "code: message", and a list is separated by commas.
std::string flat_text(const Json& value) {
  if (value.is_string()) return printable(value.get_ref<const std::string&>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (!value.is_structured()) return value.dump();
  if (value.contains("message"))
    return flat_text(value.at("code")) + ": " + flat_text(value.at("message"));
  std::vector<std::string> parts;
  for (const auto& part : value) {
    if (!part.empty()) parts.push_back(flat_text(part));
  }
  return fmt::format("{}", fmt::join(parts, value.is_array() ? ", " : ": "));
}

}  // namespace

const Json& member(const Json& object, std::string_view key) {
  static const Json null;
  const auto found = object.find(std::string{key});
  return found == object.end() ? null : *found;
}

std::string label_of(std::string_view key) {
  // So that `nodes` fits 80 columns.
  if (key == "standby_shards" || key == "unprotected_shards")
    return std::string{key.substr(0, key.find('_'))};
  if (key == "replication_lag_seconds") return "lag";
  for (const std::string_view ending : {"_at", "_seconds", "_bytes"}) {
    if (key.ends_with(ending)) key.remove_suffix(ending.size());
  }
  auto label = printable(key);
  std::ranges::replace(label, '_', ' ');
  return label;
}

Cell brief_cell(std::string_view key, const Json& value, Time now) {
  if (value.is_number()) return number_cell(key, value);
  if (const auto time = time_in(key, value)) return {relative(*time, now)};
  const auto text = value.is_null() ? "" : flat_text(value);
  if (text.empty()) return {"-", Style::dim};
  const bool copied = key.ends_with("url") || key == "host" || key == "key_id" || key == "path";
  return {.text = text, .style = style_of(key, text), .whole = copied};
}

Cell full_cell(std::string_view key, const Json& value, Time now) {
  const auto time = time_in(key, value);
  if (!time || *time >= end_of_time) return brief_cell(key, value, now);
  const auto exact = to_rfc3339(*time);
  const auto rough = relative(*time, now);
  return {exact.starts_with(rough) ? exact : fmt::format("{} ({})", exact, rough)};
}

std::string with_commas(std::int64_t number) {
  return fmt::format("{}{}", number < 0 ? "-" : "", fmt::group_digits(std::abs(number)));
}

}  // namespace serene
