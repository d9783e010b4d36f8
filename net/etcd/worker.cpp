#include "net/etcd/worker.hpp"

namespace serene {
namespace {

Error closed() {
  return {ErrorCode::unavailable, "the connection to etcd is closed"};
}

}  // namespace

void EtcdLane::enqueue(Job job) {
  std::unique_lock lock{mutex_};
  if (stopping_) {
    lock.unlock();
    job.refuse(closed());
    return;
  }
  jobs_.push_back(std::move(job));
  changed_.notify_one();
}

void EtcdLane::stop() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
  refuse_queued(closed());
}

void EtcdLane::run() {
  while (true) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    const auto job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job.run(gateway_);
    if (gateway_.outage()) refuse_queued(*gateway_.outage());
  }
}

void EtcdLane::refuse_queued(const Error& error) {
  std::unique_lock lock{mutex_};
  const auto queued = std::exchange(jobs_, {});
  lock.unlock();
  for (const auto& job : queued) job.refuse(error);
}

}  // namespace serene
