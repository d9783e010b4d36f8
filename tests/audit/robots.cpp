#include "tests/audit/robots.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>
#include <utility>

#include "tests/audit/web.hpp"

namespace audit {
namespace {

bool matches(std::string pattern, const std::string& target) {
  const bool anchored = pattern.ends_with('$');
  if (anchored) pattern.pop_back();
  std::string glob;
  for (const char letter : pattern) {
    if (letter != '*') glob += '\\';
    glob += letter;
  }
  if (!anchored) glob += '*';
  return fnmatch(glob.c_str(), target.c_str(), 0) == 0;
}

void add(Robots& robots, const std::string& field, const std::string& value) {
  if (field == "crawl-delay") {
    robots.crawl_delay = std::max(robots.crawl_delay, std::strtod(value.c_str(), nullptr));
  } else if (!value.empty()) {
    robots.rules.push_back({value, field == "allow"});
  }
}

}  // namespace

bool Robots::allows(const std::string& target, bool is_feed) const {
  if (is_feed && !names_bot) return true;
  // The longest pattern wins, and Allow wins a tie.
  std::pair<std::size_t, bool> best{0, true};
  for (const auto& [pattern, allow] : rules) {
    if (matches(pattern, target)) best = std::max(best, {pattern.size(), allow});
  }
  return best.second;
}

Robots read_robots(const std::string& text, const std::string& bot_name) {
  Robots own;
  Robots wildcard;
  std::set<std::string> agents;
  bool group_has_rules = false;
  const auto name = lower_case(bot_name);
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    line = line.substr(0, line.find('#'));
    const auto colon = line.find(':');
    if (colon == std::string::npos) continue;
    const auto field = lower_case(trimmed(line.substr(0, colon)));
    const std::string value{trimmed(line.substr(colon + 1))};
    if (field == "user-agent") {
      if (std::exchange(group_has_rules, false)) agents.clear();
      agents.insert(lower_case(value.substr(0, value.find('/'))));
      own.names_bot = own.names_bot || agents.contains(name);
    } else if (field == "allow" || field == "disallow" || field == "crawl-delay") {
      group_has_rules = true;
      if (agents.contains(name)) add(own, field, value);
      if (agents.contains("*")) add(wildcard, field, value);
    }
  }
  return own.names_bot ? own : wildcard;
}

}  // namespace audit
