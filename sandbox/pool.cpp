#include "sandbox/pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "sandbox/process.hpp"

namespace serene {
namespace {

constexpr std::size_t largest_ordinary_body = 1'000'000;
// What a large document counts against the budget, for its parser and for the writing of its parts.
constexpr std::size_t cost_per_byte = 4;
constexpr std::size_t short_queue = 32;
constexpr auto restart_pause = 1s;

struct Task {
  ParseJob job;
  std::string body;
  PartReceiver receive;
  std::size_t cost = 0;  // zero for an ordinary document
};

// Hands over each part when it is asked for. Gives false if the process cannot be used again.
bool hand_over_parts(Task& task, ParserProcess& process) {
  auto& receive = task.receive;
  auto part = process.first_part(task.job, std::move(task.body));
  for (; part && part->has_more; part = process.next_part()) {
    auto request = std::make_shared<std::promise<PartReceiver>>();
    auto next_receiver = request->get_future();
    std::exchange(receive, {})(
        ParsedPart{std::move(part->bytes), [request = std::move(request)](PartReceiver next) {
                     request->set_value(std::move(next));
                   }});
    try {
      receive = next_receiver.get();
    } catch (const std::future_error& /*abandoned*/) {
      return false;
    }
  }
  const bool usable = part.has_value();
  receive(std::move(part).map([](auto&& last) { return ParsedPart{std::move(last.bytes)}; }));
  return usable;
}

bool run(Task task, ParserProcess& process) {
  try {
    return hand_over_parts(task, process);
  } catch (const std::bad_alloc&) {
    if (task.receive) task.receive(fail(ErrorCode::out_of_memory, "this node ran out of memory"));
    return false;
  }
}

class ParserPool final : public Parser {
 public:
  ParserPool(std::uint64_t memory_budget, bool sandbox_required)
      : memory_budget_{memory_budget}, sandbox_required_{sandbox_required} {
    const ParserProcess trial{{}, sandbox_required_};
    for (unsigned count = 0; count < size_; ++count) {
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  void parse(ParseJob job, std::string body, PartReceiver receive) override {
    const auto cost = body.size() > largest_ordinary_body ? cost_per_byte * body.size() : 0;
    const std::scoped_lock lock{mutex_};
    (cost > 0 ? large_ : ordinary_)
        .push_back({std::move(job), std::move(body), std::move(receive), cost});
    changed_.notify_one();
  }

  void when_caught_up(std::function<void()> then) override {
    std::unique_lock lock{mutex_};
    if (ordinary_.size() > short_queue) return catching_up_.push_back(std::move(then));
    lock.unlock();
    then();
  }

  std::optional<std::string> blocked_reason() const override {
    const std::scoped_lock lock{mutex_};
    return start_failure_;
  }

 private:
  void work(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "parser-pool");
    std::optional<ParserProcess> process;
    while (auto task = take_task(stop)) {
      const auto cost = task->cost;
      if (process && !process->is_alive()) process.reset();
      if (!process && !start(process, stop)) return;
      // Ending the process is the sure way to give a large document's memory back.
      if (!run(std::move(*task), *process) || cost > 0) process.reset();
      if (cost > 0) release(cost);
    }
  }

  // One thread is always left for ordinary documents.
  bool may_take_large() const {
    if (large_.empty()) return false;
    return large_running_ == 0 ||
           (large_running_ + 1 < size_ && memory_used_ + large_.front().cost <= memory_budget_);
  }

  std::optional<Task> take_task(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, stop, [this] { return may_take_large() || !ordinary_.empty(); });
    if (stop.stop_requested()) return std::nullopt;
    auto& queue = may_take_large() ? large_ : ordinary_;
    auto task = std::move(queue.front());
    queue.pop_front();
    memory_used_ += task.cost;
    large_running_ += task.cost > 0 ? 1 : 0;
    if (ordinary_.size() > short_queue) return task;
    const auto caught_up = std::exchange(catching_up_, {});
    lock.unlock();
    for (const auto& then : caught_up) then();
    return task;
  }

  void release(std::size_t cost) {
    const std::scoped_lock lock{mutex_};
    memory_used_ -= cost;
    --large_running_;
    changed_.notify_all();
  }

  // A lack of processes or descriptors is the node's trouble, so the document waits for its end.
  bool start(std::optional<ParserProcess>& process, const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const auto started = attempt([&] { return &process.emplace(stop, sandbox_required_); });
      std::unique_lock lock{mutex_};
      start_failure_.reset();
      if (started) return true;
      start_failure_ = "cannot start a parser process: " + started.error().message;
      lock.unlock();
      std::this_thread::sleep_for(restart_pause);
    }
    return false;
  }

  const unsigned size_ = std::clamp(std::thread::hardware_concurrency(), 2U, 8U);
  const std::uint64_t memory_budget_;
  const bool sandbox_required_;

  mutable std::mutex mutex_;  // guards all that follows, bar the threads
  std::condition_variable_any changed_;
  std::deque<Task> ordinary_;
  std::deque<Task> large_;
  std::size_t large_running_ = 0;
  std::uint64_t memory_used_ = 0;
  std::vector<std::function<void()>> catching_up_;
  std::optional<std::string> start_failure_;
  std::vector<std::jthread> threads_;  // last, because they use the rest
};

}  // namespace

std::unique_ptr<Parser> make_parser_pool(std::uint64_t memory_budget, bool sandbox_required) {
  return std::make_unique<ParserPool>(memory_budget, sandbox_required);
}

}  // namespace serene
