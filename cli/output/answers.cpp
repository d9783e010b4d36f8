#include "cli/output/answers.hpp"

#include "cli/output/cells.hpp"
#include "cli/output/views.hpp"

namespace serene {
namespace {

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

std::string answer_view(const Console& console, const Declaration& command, const Json& answer) {
  const auto text = [&](std::string_view key) {
    return member(answer, key).is_null() ? ""
                                         : full_cell(key, member(answer, key), time_now()).text;
  };
  if (command.confirmation != nullptr) return command.confirmation(text) + "\n";
  return record_view(console,
                     answer.contains("next_poll_reason") ? explained_feed(answer) : answer);
}

}  // namespace serene
