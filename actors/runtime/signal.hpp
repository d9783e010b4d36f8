#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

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
    for (const auto& each : woken) {
      if (const auto callback = each.lock()) (*callback)(version);
    }
  }

  // Calls back once, and at once if the version is already another. The wait lasts as long as the
  // caller keeps what this gives. The signal keeps nothing alive, since a callback may hold the
  // actor that holds the signal.
  [[nodiscard]] std::shared_ptr<void> on_change(std::uint64_t known, Callback callback) {
    auto wait = std::make_shared<Callback>(std::move(callback));
    std::unique_lock lock{mutex_};
    const auto version = version_;
    std::erase_if(waiting_, [](const auto& each) { return each.expired(); });
    if (known == version) waiting_.push_back(wait);
    lock.unlock();
    if (known != version) (*wait)(version);
    return wait;
  }

 private:
  std::mutex mutex_;  // guards the rest
  std::uint64_t version_;
  std::vector<std::weak_ptr<Callback>> waiting_;
};

}  // namespace serene
