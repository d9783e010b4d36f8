#pragma once

#include "actors/runtime/actor.hpp"

namespace serene {

using EtcdRows = std::vector<Coordinator::Row>;

inline Future<Result<EtcdRows>> read_etcd(Actor& self, Coordinator::Range range) {
  return self.wait_for<Result<EtcdRows>>([&](auto done) {
    self.node().environment.coordinator->read(std::move(range), std::move(done));
  });
}

// Gives etcd's revision after the write, or zero if its guard did not hold.
inline Future<Result<std::int64_t>> write_etcd(Actor& self, Coordinator::Transaction transaction) {
  return self.wait_for<Result<std::int64_t>>([&](auto done) {
    self.node().environment.coordinator->write(std::move(transaction), std::move(done));
  });
}

}  // namespace serene
