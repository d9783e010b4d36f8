#pragma once

#include <map>
#include <string>

#include "actors/runtime/coroutines.hpp"

namespace serene {

// Does a piece of work once for all who ask while it is under way, or once for each key. Work that
// throws must end the actor, since those who have joined it get no result.
template <class T>
class SingleFlight {
 public:
  explicit SingleFlight(Coroutines& actor) : actor_{actor} {}

  bool under_way(const std::string& key = {}) const { return joined_.contains(key); }

  // Only while it is under way.
  Future<T> join(const std::string& key = {}) {
    return joined_.at(key).emplace_back(actor_).future();
  }

  // `start` gives the Task that does the work.
  Task<T> run(auto start, std::string key = {}) {
    if (under_way(key)) co_return co_await join(key);
    joined_[key];
    T result = co_await start();
    const auto others = joined_.extract(key);
    for (const auto& other : others.mapped()) other.set(result);
    co_return result;
  }

 private:
  Coroutines& actor_;
  std::map<std::string, std::vector<Promise<T>>> joined_;
};

}  // namespace serene
