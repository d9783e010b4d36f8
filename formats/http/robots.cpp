#include "formats/http/robots.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "formats/text/scan.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

constexpr Duration longest_crawl_delay = 365 * one_day;

bool is_unreserved(char letter) {
  return is_letter(letter) || is_digit(letter) || contains("-._~", {&letter, 1});
}

// One spelling for each path (RFC 9309, section 2.2.2). The characters in `literal` are encoded,
// which keeps them apart from the wildcards of a pattern (section 2.2.3).
std::string normalised(std::string_view path, std::string_view literal) {
  std::string result;
  for (std::size_t at = 0; at < path.size(); ++at) {
    char letter = path[at];
    bool encode = letter == ' ' || !is_ascii(letter) || contains(literal, {&letter, 1});
    if (letter == '%' && at + 2 < path.size()) {
      if (const auto code = whole_number(path.substr(at + 1, 2), 16)) {
        letter = static_cast<char>(*code);
        encode = !is_unreserved(letter);
        at += 2;
      }
    }
    if (encode) {
      result += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    } else {
      result += letter;
    }
  }
  return result;
}

std::string pattern_of(std::string_view value) {
  if (!value.ends_with('$')) return normalised(value, "$");
  return normalised(value.substr(0, value.size() - 1), "$") + '$';
}

// Taking each piece between wildcards at its earliest place is always right, so nothing is retried.
bool matches(std::string_view pattern, std::string_view target) {
  const bool anchored = pattern.ends_with('$');
  if (anchored) pattern.remove_suffix(1);
  if (!contains(pattern, "*")) return anchored ? target == pattern : target.starts_with(pattern);
  if (!take(target, take_through(pattern, "*"))) return false;
  while (contains(pattern, "*") || (!anchored && !pattern.empty())) {
    const auto piece = take_through(pattern, "*");
    // Unlike find, memmem takes linear time whatever the input.
    const auto* found =
        static_cast<const char*>(memmem(target.data(), target.size(), piece.data(), piece.size()));
    if (found == nullptr) return false;
    target.remove_prefix(static_cast<std::size_t>(found - target.data()) + piece.size());
  }
  return target.ends_with(pattern);
}

// Seconds, as in "10", "0.5", "0,5" or "10s".
std::optional<Duration> delay_of(std::string_view value) {
  take(value, "+");
  std::string number{value};
  std::ranges::replace(number, ',', '.');
  if (number.empty() || (!is_digit(number.front()) && number.front() != '.')) return std::nullopt;
  double seconds = 0;
  const auto error = std::from_chars(number.data(), number.data() + number.size(), seconds).ec;
  if (error == std::errc::invalid_argument) return std::nullopt;
  const std::chrono::duration<double> delay{seconds};
  if (error != std::errc{} || delay > longest_crawl_delay) return longest_crawl_delay;
  return std::chrono::round<Duration>(delay);
}

// "FooBot/1.0" names FooBot; "FooBot-News" does not.
bool names(std::string_view value, std::string_view agent) {
  if (!equals_ignoring_case(value.substr(0, agent.size()), agent)) return false;
  const auto rest = value.substr(agent.size());
  return rest.empty() || (!is_letter(rest.front()) && rest.front() != '-' && rest.front() != '_');
}

// Merges the groups that name one agent.
class GroupCollector {
 public:
  explicit GroupCollector(std::string_view agent) : agent_{agent} {}

  void read(std::string_view key, std::string_view value) {
    if (is_one_of(key, {"user-agent", "useragent", "user agent"})) {
      read_agent(value);
    } else if (key == "allow" || key == "disallow") {
      after_rule_ = true;
      if (in_group_ && !value.empty())
        robots.rules.push_back({pattern_of(value), key == "allow", !delay_applies_});
    } else if (key == "crawl-delay") {
      after_delay_ = true;
      if (delay_applies_) robots.crawl_delay = std::max(robots.crawl_delay, delay_of(value));
    }
  }

  RobotsRules robots;
  bool named = false;

 private:
  // Crawl-delay must not end a group (section 2.2.4), yet it is meant for the agents just above it.
  void read_agent(std::string_view value) {
    if (after_rule_) in_group_ = false;
    if (after_rule_ || after_delay_) delay_applies_ = false;
    after_rule_ = after_delay_ = false;
    if (names(value, agent_)) named = in_group_ = delay_applies_ = true;
  }

  std::string_view agent_;
  bool in_group_ = false;
  bool delay_applies_ = false;
  bool after_rule_ = false;
  bool after_delay_ = false;
};

}  // namespace

RobotsRules parse_robots(std::string_view bytes, std::string_view agent) {
  if (bytes.size() >= promised::robots_bytes) {
    // Half a line could say something else than the whole.
    bytes = bytes.substr(0, bytes.find_last_of("\r\n", promised::robots_bytes - 1) + 1);
  }
  take(bytes, "\xEF\xBB\xBF");
  GroupCollector own{agent};
  GroupCollector wildcard{"*"};
  while (!bytes.empty()) {
    auto line = take_line(bytes);
    line = trimmed(take_through(line, "#"));
    const auto separator = contains(line, ":") ? line.find(':') : line.find_first_of(" \t");
    if (separator == std::string_view::npos) continue;
    const auto key = lower_case(trimmed(line.substr(0, separator)));
    const auto value = trimmed(line.substr(separator + 1));
    own.read(key, value);
    wildcard.read(key, value);
  }

  auto robots = std::move(own.named ? own.robots : wildcard.robots);
  robots.own_group = own.named;
  // The longest pattern wins, and Allow wins a tie (section 2.2.2).
  std::ranges::stable_sort(robots.rules, std::greater{}, [](const RobotsRule& rule) {
    return std::pair{rule.pattern.size(), rule.allow};
  });
  return robots;
}

bool allows(const RobotsRules& robots, std::string_view target, Disallow disallow) {
  if (disallow == Disallow::unchecked || target == "/robots.txt") return true;
  if (disallow == Disallow::own_group && !robots.own_group) return true;  // P12
  const auto path = normalised(target, "*$");
  const auto rule = std::ranges::find_if(robots.rules, [&](const RobotsRule& each) {
    return (!each.inherited || disallow != Disallow::own_group) && matches(each.pattern, path);
  });
  return rule == robots.rules.end() || rule->allow;
}

}  // namespace serene
