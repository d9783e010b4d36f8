#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "util/error.hpp"

namespace serene {

// The little that a cluster needs of etcd. Every call returns at once, and its callback is called
// exactly once, on any thread, within a few seconds. A write that failed may still have happened.
class Coordinator {
 public:
  struct Row {
    std::string key;
    std::string value;
    std::int64_t revision = 0;  // of the key's last change

    bool operator==(const Row&) const = default;
  };

  struct Range {
    std::string prefix;
    std::string after;               // only keys beyond this one
    std::size_t limit = 0;           // zero for all
    std::int64_t changed_after = 0;  // only keys whose revision is beyond this one
  };

  struct Transaction {
    static constexpr std::size_t most_operations = 128;  // etcd's default limit

    // Applies only if this key is at this revision; zero means that the key must be absent.
    std::optional<std::pair<std::string, std::int64_t>> guard;
    std::vector<std::pair<std::string, std::string>> puts;
    std::vector<std::string> erasures;
    bool urgent = false;  // it does not queue behind the others
  };

  template <class T>
  using Done = std::function<void(Result<T>)>;

  virtual ~Coordinator() = default;

  // Linearisable, in key order.
  virtual void read(Range range, Done<std::vector<Row>> done) = 0;

  // Atomic. Gives etcd's revision after the write, or zero if the guard did not hold.
  virtual void write(Transaction transaction, Done<std::int64_t> done) = 0;

  // Keeps the key in place for `lifetime` from now. Repeating it unchanged writes nothing.
  virtual void announce(std::string key, std::string value, Duration lifetime, Done<void> done) = 0;

  // Discards the history before a revision, which otherwise fills etcd's quota.
  virtual void compact(std::int64_t revision, Done<void> done) = 0;
};

}  // namespace serene
