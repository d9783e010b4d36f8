#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "actors/runtime/actor_stats.hpp"

// For the tests that end an actor at each of its waits.
namespace serene {

class Actor;

// A line of a file under `actors`.
using SourceLine = std::pair<std::string, std::size_t>;

struct Wait {
  Kind kind{};
  SourceLine line;
  auto operator<=>(const Wait&) const = default;
};

// While it lives, an actor that has begun to wait ends with its turn if `choose` says so.
class WaitWatcher {
 public:
  explicit WaitWatcher(const std::function<bool(Actor&, const Wait&)>& choose);
  WaitWatcher(const WaitWatcher&) = delete;
  WaitWatcher& operator=(const WaitWatcher&) = delete;
  ~WaitWatcher();
};

// The lines with a `co_await` at which no actor was ended, as "FILE: TEXT".
std::vector<std::string> waits_left_out(const std::set<Wait>& ended_at);

// What a storm does not reach, and a single node does. Each is a part of such a line.
inline const std::vector<std::string> waits_of_one_node{
    "clustered()) co_return co_await synced()",
    "recorder_.idle()",
    "added = co_await first_add_.join()",
    "fetch_for(Purpose::check)",
    "feed_actor.cpp: const auto part =",
    "recording_.acquire()",
    "ConfirmAddress",
    "when_all(std::move(told))",
    "drop_unread_feeds(shard)",
    ".unmirrored =",
    "mirror_commands.cpp",
    "host_commands.cpp: co_await when_all(",
    "PauseShards{until}",
    "pause_all(call",
    "settings_commands.cpp: auto reply =",
    "settings_commands.cpp: co_return concatenated(",
    "homes_of(call.request.urls), Unserved::wait",
    "when_all(std::move(removing))",
    "command_of(next), home_of(feed)",
    "events_of_feed(call)",
    "FindNearMatches{url}"};

}  // namespace serene
