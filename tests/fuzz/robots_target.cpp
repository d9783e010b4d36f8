#include <fnmatch.h>

#include "formats/http/robots.hpp"
#include "formats/text/scan.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"
#include "util/codec.hpp"

namespace serene::fuzz {
namespace {

constexpr std::string_view agent = "SereneReader";

// RFC 9309, section 2.2.2, by the C library's wildcards and with no regard for the rules' order.
bool allowed_by_reference(const RobotsRules& robots, const std::string& path) {
  std::pair<std::size_t, bool> best{0, true};
  for (const auto& rule : robots.rules) {
    if (contains(rule.pattern, std::string_view{"\0", 1})) continue;  // no path has one
    auto pattern = rule.pattern + '*';
    if (rule.pattern.ends_with('$')) pattern.resize(pattern.size() - 2);
    std::string glob;
    for (const char letter : pattern) glob.append(letter == '*' ? "" : "\\").push_back(letter);
    if (fnmatch(glob.c_str(), path.c_str(), 0) != 0) continue;
    best = std::max(best, {rule.pattern.size(), rule.allow});
  }
  return best.second || path == "/robots.txt";
}

std::string with_crlf(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) text.append(take_line(bytes)).append("\r\n");
  return text;
}

}  // namespace

// The input is a path on its first line, and then a robots.txt.
void robots_target(std::string_view bytes) {
  const std::string path{take_line(bytes)};
  const auto robots = parse_robots(bytes, agent);
  require(robots.crawl_delay.value_or(0ms) >= 0ms && robots.crawl_delay <= 365 * one_day,
          "Crawl-delay is bounded");
  require(encode(robots) == encode(parse_robots(with_crlf(bytes), agent)),
          "line endings do not matter");

  const bool allowed = allows(robots, path, Disallow::own_group_or_wildcard);
  require(robots.own_group || allows(robots, path, Disallow::own_group),
          "P12: only our own group stops a feed", path);
  const auto has_one_spelling = [](char c) { return is_letter(c) || contains("/.?=", {&c, 1}); };
  if (std::ranges::all_of(path, has_one_spelling)) {
    require(allowed == allowed_by_reference(robots, path), "the longest match decides", path);
  }
}

}  // namespace serene::fuzz
