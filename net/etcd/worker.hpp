#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "net/etcd/coordinator.hpp"
#include "net/etcd/gateway.hpp"

namespace serene {

// Makes calls to etcd one after another, on a thread and a connection of its own.
class EtcdWorker {
 public:
  explicit EtcdWorker(EtcdCluster& cluster) : gateway_{cluster}, thread_{[this] { run(); }} {}
  EtcdWorker(const EtcdWorker&) = delete;
  EtcdWorker& operator=(const EtcdWorker&) = delete;
  ~EtcdWorker() { stop(); }

  // A call that finds etcd out of reach also fails those queued behind it, which would otherwise
  // each wait their turn to find the same.
  template <class T>
  void enqueue(std::function<Result<T>(EtcdGateway&)> call, const Coordinator::Done<T>& done) {
    enqueue(
        Call{.run = [call = std::move(call), done](EtcdGateway& gateway) { done(call(gateway)); },
             .refuse = [done](const Error& error) { done(fail(error)); }});
  }

  // Waits for the call under way, and fails the rest and any that come later.
  void stop();

 private:
  struct Call {
    std::function<void(EtcdGateway&)> run;
    std::function<void(const Error&)> refuse;
  };

  void enqueue(Call call);
  void run();
  void refuse_queued(const Error& error);

  EtcdGateway gateway_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Call> calls_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace serene
