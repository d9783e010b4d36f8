#include "cli/output/answers.hpp"

#include <fmt/core.h>

#include "cli/output/cells.hpp"
#include "cli/output/views.hpp"

namespace serene {
namespace {

// Empty for a command that has more to say.
std::string confirmation(std::string_view command, const Json& answer) {
  const auto text = [&](std::string_view key) {
    return full_cell(key, member(answer, key), time_now()).text;
  };
  if (command == "unsubscribe") return "Unsubscribed from " + text("url");
  if (command == "consumers remove") return fmt::format("Removed the consumer {}.", text("name"));
  if (command == "consumers seek") {
    return fmt::format("The consumer {} reads on from {}.", text("name"), text("time"));
  }
  if (command == "drain")
    return fmt::format("Node {} now has {} shards.", text("name"), text("shards"));
  if (command != "pause" && command != "resume") return "";
  if (member(answer, "paused_until").is_null()) return text("host") + " is not paused.";
  const auto pause = fmt::format("paused until {}", text("paused_until"));
  if (command == "pause") return fmt::format("{} is {}.", text("host"), pause);
  return fmt::format("{} stays {}, because {}.", text("host"), pause, text("pause_reason"));
}

Json explained_feed(const Json& feed) {
  Json ordered;
  for (const auto* key : {"url", "title", "status", "last_error", "last_poll_at", "next_poll_at",
                          "next_poll_reason", "waiting_for"}) {
    ordered[key] = member(feed, key);
  }
  ordered.update(feed);
  if (member(feed, "fetch_url") == member(feed, "url")) ordered.erase("fetch_url");
  auto known = Json::object();
  for (const auto& [key, value] : ordered.items()) {
    if (!value.is_null()) known[key] = value;
  }
  return known;
}

}  // namespace

std::string answer_view(const Console& console, std::string_view command, const Json& answer) {
  if (const auto sentence = confirmation(command, answer); !sentence.empty())
    return sentence + "\n";
  return record_view(console,
                     answer.contains("next_poll_reason") ? explained_feed(answer) : answer);
}

}  // namespace serene
