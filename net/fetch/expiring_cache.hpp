#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "util/time.hpp"

namespace serene {

using Instant = std::chrono::steady_clock::time_point;

inline Instant steady_now() {
  return std::chrono::steady_clock::now();
}

// Holds at most `capacity` values, none for longer than `lifetime`. The oldest goes first.
template <class Value>
class ExpiringCache {
 public:
  ExpiringCache(std::size_t capacity, Duration lifetime)
      : capacity_{capacity}, lifetime_{lifetime} {}

  void put(const std::string& key, Value value, Instant now) {
    take(key, now);
    if (by_age_.size() >= capacity_) drop_oldest();
    by_key_[key] = by_age_.insert(by_age_.end(), Item{key, std::move(value), now + lifetime_});
  }

  std::optional<Value> take(const std::string& key, Instant now) {
    expire(now);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) return std::nullopt;
    auto value = std::move(found->second->value);
    by_age_.erase(found->second);
    by_key_.erase(found);
    return value;
  }

  const Value* find(const std::string& key, Instant now) {
    expire(now);
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? nullptr : &found->second->value;
  }

  void expire(Instant now) {
    while (next_expiry() <= now) drop_oldest();
  }

  Instant next_expiry() const { return by_age_.empty() ? Instant::max() : by_age_.front().expires; }

 private:
  struct Item {
    std::string key;
    Value value;
    Instant expires;
  };

  void drop_oldest() {
    by_key_.erase(by_age_.front().key);
    by_age_.pop_front();
  }

  std::size_t capacity_;
  Duration lifetime_;
  std::list<Item> by_age_;
  std::unordered_map<std::string, typename std::list<Item>::iterator> by_key_;
};

}  // namespace serene
