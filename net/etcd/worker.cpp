#include "net/etcd/worker.hpp"

namespace serene {
namespace {

Error closed() {
  return {ErrorCode::unavailable, "the connection to etcd is closed"};
}

}  // namespace

void EtcdWorker::enqueue(Call call) {
  std::unique_lock lock{mutex_};
  if (stopping_) {
    lock.unlock();
    call.refuse(closed());
    return;
  }
  calls_.push_back(std::move(call));
  changed_.notify_one();
}

void EtcdWorker::stop() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
  refuse_queued(closed());
}

void EtcdWorker::run() {
  while (true) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return stopping_ || !calls_.empty(); });
    if (stopping_) return;
    const auto call = std::move(calls_.front());
    calls_.pop_front();
    lock.unlock();
    call.run(gateway_);
    if (gateway_.outage()) refuse_queued(*gateway_.outage());
  }
}

void EtcdWorker::refuse_queued(const Error& error) {
  std::unique_lock lock{mutex_};
  const auto queued = std::exchange(calls_, {});
  lock.unlock();
  for (const auto& call : queued) call.refuse(error);
}

}  // namespace serene
