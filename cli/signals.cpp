#include "cli/signals.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <ctime>
#include <thread>

#include "util/error.hpp"

namespace serene {
namespace {

std::atomic<bool> terminated;
std::atomic<bool> reload_requested;
std::atomic<std::time_t> interrupted_at;

void on_terminate(int /*signal*/) {
  terminated = true;
}

void on_interrupt(int signal) {
  // Supervisors often send one signal twice, to the process and to its group.
  const auto now = std::time(nullptr);
  std::time_t first = 0;
  if (interrupted_at.compare_exchange_strong(first, now) || now - first < 2) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void catch_stop_signals() {
  std::signal(SIGTERM, on_terminate);
  // Under nohup, a hang-up stays ignored.
  if (std::signal(SIGHUP, on_terminate) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGINT, on_interrupt);
}

bool stop_requested() {
  return terminated || interrupted_at != 0;
}

void throw_if_stop_requested() {
  if (stop_requested()) throw Failure{ErrorCode::unavailable, "interrupted"};
}

bool sleep_unless_stopped(Duration duration) {
  constexpr Duration nap = 100ms;
  for (; duration > 0ms && !stop_requested(); duration -= nap) {
    std::this_thread::sleep_for(std::min(duration, nap));
  }
  return !stop_requested();
}

void forget_interrupt() {
  interrupted_at = 0;
}

void catch_reload_signal() {
  std::signal(SIGHUP, [](int /*signal*/) { reload_requested = true; });
}

bool take_reload_request() {
  return reload_requested.exchange(false);
}

}  // namespace serene
