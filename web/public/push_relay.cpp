#include "web/public/push_relay.hpp"

#include <spdlog/spdlog.h>

#include "messages/commands/websub.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// WordPress's hub waits five seconds.
constexpr Duration longest_answer = 2s;
constexpr std::size_t most_waiting = 50'000;
constexpr unsigned tries = 60;
constexpr Duration between_tries = 1s;

}  // namespace

PushRelay::PushRelay(Execute execute)
    : execute_{std::move(execute)}, thread_{std::bind_front(&PushRelay::run, this)} {}

bool PushRelay::pass_on(const std::string& token) {
  const auto known = std::make_shared<std::promise<bool>>();
  auto answer = known->get_future();
  {
    const std::scoped_lock lock{mutex_};
    if (waiting_.size() >= most_waiting) return true;
    waiting_.push_back({token, known, tries});
  }
  changed_.notify_one();
  return answer.wait_for(longest_answer) != std::future_status::ready || answer.get();
}

void PushRelay::run(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (changed_.wait(lock, stop, [this] { return !waiting_.empty(); }) &&
         !stop.stop_requested()) {
    auto push = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    const auto known =
        attempt([&] { return bool{serene::run(execute_, NotePush{push.token}).rows.at(0)}; });
    if (push.known) std::exchange(push.known, {})->set_value(known.value_or(true));
    lock.lock();
    if (known) continue;
    if (--push.tries_left == 0) {
      spdlog::warn("push_dropped error={}", in_quotes(known.error().message));
      continue;
    }
    waiting_.push_back(std::move(push));
    changed_.wait_for(lock, stop, between_tries,
                      [this] { return waiting_.back().known != nullptr; });
  }
}

}  // namespace serene
