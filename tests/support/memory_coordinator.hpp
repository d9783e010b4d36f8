#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "net/etcd/coordinator.hpp"

// A substitute for etcd in virtual time. tests/net/coordinator_test.cpp holds it to the real one.
namespace serene {

// The state that a cluster's nodes share.
class MemoryEtcd {
 public:
  using Row = Coordinator::Row;

  explicit MemoryEtcd(std::function<Time()> clock) : clock_{std::move(clock)} {}

  std::vector<Row> read(const Coordinator::Range& range) {
    const std::lock_guard lock{mutex_};
    expire();
    std::vector<Row> found;
    for (auto next = rows_.lower_bound(std::max(range.prefix, range.after + '\0'));
         next != rows_.end() && next->first.starts_with(range.prefix); ++next) {
      if (next->second.revision > range.changed_after) found.push_back(next->second);
      if (range.limit > 0 && found.size() == range.limit) break;
    }
    return found;
  }

  Result<std::int64_t> write(const Coordinator::Transaction& transaction) {
    const std::lock_guard lock{mutex_};
    expire();
    if (!is_acceptable(transaction)) {
      return fail(ErrorCode::unavailable, "etcd refuses too many operations, or a key put twice");
    }
    if (full && !transaction.puts.empty()) return no_space();
    if (const auto& guard = transaction.guard) {
      const auto found = rows_.find(guard->first);
      if ((found == rows_.end() ? 0 : found->second.revision) != guard->second) return 0;
    }
    bool changed = !transaction.puts.empty();
    for (const auto& [key, value] : transaction.puts) {
      rows_[key] = {key, value, revision_ + 1};
      expiries_.erase(key);
    }
    for (const auto& key : transaction.erasures) {
      changed = rows_.erase(key) > 0 || changed;
      expiries_.erase(key);
    }
    return changed ? ++revision_ : revision_;
  }

  Result<void> announce(const std::string& key, const std::string& value, Duration lifetime) {
    const std::lock_guard lock{mutex_};
    expire();
    if (!expiries_.contains(key) || rows_[key].value != value) {
      if (full) return no_space();
      rows_[key] = {key, value, ++revision_};
    }
    expiries_[key] = clock_() + lifetime;
    return {};
  }

  // Makes this a snapshot of another, or restores it from one. Keys with a lifetime are left out.
  void copy_from(MemoryEtcd& other) {
    const std::scoped_lock lock{mutex_, other.mutex_};
    rows_ = other.rows_;
    std::erase_if(rows_, [&](const auto& row) { return other.expiries_.contains(row.first); });
    expiries_.clear();
    revision_ = other.revision_;
  }

  // No history is kept, so there is only the revision to check.
  Result<void> compact(std::int64_t revision) {
    if (revision <= this->revision()) return {};
    return fail(ErrorCode::unavailable, "etcd refuses to compact a future revision");
  }

  // Rises with every change, so a test can tell that nothing was written.
  std::int64_t revision() {
    const std::lock_guard lock{mutex_};
    expire();
    return revision_;
  }

  bool full = false;  // as under the NOSPACE alarm

 private:
  static tl::unexpected<Error> no_space() {
    return fail(ErrorCode::unavailable, "database space exceeded");
  }

  static bool is_acceptable(const Coordinator::Transaction& transaction) {
    std::set<std::string> keys{transaction.erasures.begin(), transaction.erasures.end()};
    for (const auto& put : transaction.puts) {
      if (!keys.insert(put.first).second) return false;
    }
    return transaction.puts.size() + transaction.erasures.size() <=
           Coordinator::Transaction::most_operations;
  }

  void expire() {
    const auto now = clock_();
    std::erase_if(expiries_, [&](const auto& lease) {
      if (lease.second > now) return false;
      rows_.erase(lease.first);
      ++revision_;
      return true;
    });
  }

  std::function<Time()> clock_;
  std::mutex mutex_;
  std::map<std::string, Row> rows_;
  std::map<std::string, Time> expiries_;
  std::int64_t revision_ = 1;
};

// One node's view. It answers before each call returns.
class MemoryCoordinator final : public Coordinator {
 public:
  // The state must outlive the view.
  explicit MemoryCoordinator(MemoryEtcd& etcd) : etcd_{etcd} {}

  bool reachable = true;

  void read(Range range, Done<std::vector<Row>> done) override {
    if (!reachable) return done(out_of_reach());
    done(etcd_.read(range));
  }

  void write(Transaction transaction, Done<std::int64_t> done) override {
    if (!reachable) return done(out_of_reach());
    done(etcd_.write(transaction));
  }

  void announce(std::string key, std::string value, Duration lifetime, Done<void> done) override {
    if (!reachable) return done(out_of_reach());
    done(etcd_.announce(key, value, lifetime));
  }

  void compact(std::int64_t revision, Done<void> done) override {
    if (!reachable) return done(out_of_reach());
    done(etcd_.compact(revision));
  }

 private:
  static tl::unexpected<Error> out_of_reach() {
    return fail(ErrorCode::unavailable, "etcd is out of reach");
  }

  MemoryEtcd& etcd_;
};

}  // namespace serene
