#pragma once

#include <string>
#include <vector>

#include "tests/audit/log.hpp"

namespace audit {

// What one robots.txt asks of the bot (RFC 9309).
struct Robots {
  struct Rule {
    std::string pattern;
    bool allow = false;
    bool operator==(const Rule&) const = default;
  };

  std::vector<Rule> rules;  // of the groups that name the bot, or else of those for "*"
  bool names_bot = false;
  Seconds crawl_delay = 0;

  bool allows(const std::string& target, bool is_feed) const;
  bool operator==(const Robots&) const = default;
};

Robots read_robots(const std::string& text, const std::string& bot_name);

}  // namespace audit
