#include "web/public/push_relay.hpp"

#include <spdlog/spdlog.h>

#include "messages/commands/websub.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// WordPress's hub waits five seconds.
constexpr Duration longest_answer = 2s;
constexpr std::size_t most_in_lane = 500;
constexpr int tries = 60;
constexpr Duration between_tries = 1s;

void log_drop(const std::string& why) {
  spdlog::warn("push_dropped error={}", in_quotes(why));
}

}  // namespace

bool PushRelay::pass_on(const std::string& token) {
  std::unique_lock lock{mutex_};
  auto& lane = lanes_[token.substr(0, 2)];  // a token starts with its shard
  if (lane.waiting.size() >= most_in_lane) {
    log_drop("too many are waiting for their shard");
    return true;
  }
  const auto answer = lane.waiting[token].answer;
  if (!std::exchange(lane.running, true))
    lane.thread = std::jthread{[this, &lane](const std::stop_token& stop) { run(stop, lane); }};
  lock.unlock();
  return answer.wait_for(longest_answer) != std::future_status::ready || answer.get();
}

void PushRelay::run(const std::stop_token& stop, Lane& lane) {
  std::unique_lock lock{mutex_};
  while (!lane.waiting.empty()) {
    auto push = lane.waiting.extract(lane.waiting.begin());
    lock.unlock();
    push.mapped().known.set_value(deliver(stop, push.key()));
    lock.lock();
  }
  lane.running = false;
}

bool PushRelay::deliver(const std::stop_token& stop, const std::string& token) {
  Result<bool> known = fail(ErrorCode::unavailable, "the node is stopping");
  for (int tried = 0; tried < tries && !stop.stop_requested(); ++tried) {
    known = attempt([&] { return bool{serene::run(execute_, NotePush{token}).rows.at(0)}; });
    if (known) return *known;
    std::this_thread::sleep_for(between_tries);
  }
  log_drop(known.error().message);
  return true;
}

}  // namespace serene
