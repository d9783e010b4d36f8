#include "messages/commands/declaration.hpp"

#include <fmt/format.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "formats/text/date.hpp"
#include "util/bytes.hpp"
#include "util/ip_address.hpp"
#include "util/suggestion.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

bool is_count(std::string_view text) {
  std::uint32_t count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc{} && rest == text.end() && count > 0;
}

}  // namespace

Result<std::string> checked_value(const Parameter& parameter, const std::string& value) {
  const auto kind = parameter.placeholder;
  const auto refuse = [&](std::string_view advice) {
    return fail(ErrorCode::usage, fmt::format("\"{}\" will not do as the value of \"{}\"; {}",
                                              value, parameter.option_name(), advice));
  };
  if (value.empty()) return refuse("it is empty");
  if (parameter.clearable && equals_ignoring_case(value, null_argument)) return lower_case(value);
  if (parameter.form == Form::flag && value != "true" && value != "false")
    return refuse("write true or false");
  if (!parameter.choices.empty()) {
    if (std::ranges::count(parameter.choices, lower_case(value)) > 0) return lower_case(value);
    return refuse(suggestion(value, parameter.choices));
  }
  if (kind == "TIME") {
    if (value == "now" || parse_duration(value)) return value;
    if (const auto time = parse_date(value)) return to_rfc3339(*time);
    return refuse("write a time such as 2026-01-31T08:00:00Z, or an age such as 2h");
  }
  if (parameter.name == "host" && equals_ignoring_case(value, "all"))
    return refuse("to pause or resume every host, write --all");
  // A name without a dot, such as localhost, would not pass for a pasted URL.
  if (parameter.name == "host" && !Url::from_pasted(value) && Url::from_pasted(value + "."))
    return value + ".";
  if (kind == "N" && !is_count(value)) return refuse("write a whole number above 0");
  if (kind == "CIDR" && !is_network(value)) return refuse("write a network such as 10.0.0.0/8");
  if (kind == "DURATION" &&
      parse_duration(value).value_or(-1s) < (parameter.may_be_zero ? 0ms : 1ms)) {
    return refuse("write a duration such as 90s, 15m, 2h or 7d");
  }
  return value;
}

void read_argument(const std::string& text, std::string& field) {
  field = text;
}

void read_argument(const std::string& text, Url& field) {
  field = value_or_throw(Url::from_pasted(text));
}

void read_argument(const std::string& text, std::size_t& field) {
  field = std::stoul(text);
}

void read_argument(const std::string& text, Duration& field) {
  field = parse_duration(text).value();
}

void read_argument(const std::string& text, Moment& field) {
  if (const auto ago = parse_duration(text)) {
    field.ago = *ago;
  } else if (text != "now") {
    field.at = parse_date(text).value();
  }
}

void read_argument(const std::string& text, bool& field) {
  field = text != "false";
}

void read_argument(const std::string& text, Authorization& field) {
  constexpr std::size_t longest = 8192;
  const auto given = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto member = [&given](const char* name) -> std::optional<std::string> {
    if (!given.contains(name) || !given[name].is_string()) return std::nullopt;
    return given[name].get<std::string>();
  };
  const auto bearer = std::string{trimmed(member("bearer").value_or(""))};
  const auto user = member("username");
  const auto password = member("password");
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (given.size() == 1 && !bearer.empty() && std::ranges::all_of(bearer, is_visible)) {
    field.header = "Bearer " + bearer;
  } else if (given.size() == 2 && user && password && user->find(':') == std::string::npos) {
    field.header = "Basic " + to_base64(*user + ":" + *password);
  }
  if (field.header.empty() || field.header.size() > longest) {
    throw Failure{
        ErrorCode::usage,
        R"(auth must be {"username": "...", "password": "..."}, with no colon in the name, or {"bearer": "..."} in ASCII; 8 kB at most)"};
  }
}

}  // namespace serene
