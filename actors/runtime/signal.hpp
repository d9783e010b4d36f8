#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

namespace serene {

// A version number that any thread may raise, or wait to see changed.
class Signal {
 public:
  using Callback = std::function<void(std::uint64_t version)>;

  explicit Signal(std::uint64_t first_version) : version_{first_version} {}

  void raise() {
    std::unique_lock lock{mutex_};
    const auto version = ++version_;
    const auto woken = std::exchange(waiting_, {});
    lock.unlock();
    for (const auto& [id, callback] : woken) callback(version);
  }

  // Calls back once, and at once if the version is already another. Gives an id for `cancel`.
  std::uint64_t on_change(std::uint64_t known, Callback callback) {
    std::unique_lock lock{mutex_};
    if (known == version_) return waiting_.emplace(++last_id_, std::move(callback)).first->first;
    const auto version = version_;
    lock.unlock();
    callback(version);
    return 0;
  }

  void cancel(std::uint64_t id) {
    const std::scoped_lock lock{mutex_};
    waiting_.erase(id);
  }

 private:
  std::mutex mutex_;  // guards the rest
  std::uint64_t version_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, Callback> waiting_;
};

}  // namespace serene
