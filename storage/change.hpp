#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/event.hpp"
#include "model/job.hpp"
#include "storage/keys.hpp"
#include "util/codec.hpp"

namespace serene {

// What one atomic write does to one shard.
struct Change {
  // The write is skipped unless this key still has this value, or is still absent.
  struct Guard {
    std::string key;
    std::optional<std::string> value;
  };

  struct LoggedEvent {
    std::string bytes;
    std::string entry_row;  // the key of a row that is to refer to the event, if any
  };

  // An entry that goes back into its row, if that row still refers to the event.
  struct KeptEntry {
    Position event;
    Operation put;
  };

  // The oldest events, whose keys the batch erases.
  struct Trim {
    Position up_to;
    std::uint64_t bytes = 0;
    std::vector<KeptEntry> entries;
  };

  explicit Change(Shard changed) : shard{changed} {}

  template <class T>
  void put(Table table, std::string_view name, const T& record) {
    batch.push_back({Operation::Kind::put, key_of(shard, table, name), encode(record)});
  }

  void erase(Table table, std::string_view name) { erase_key(key_of(shard, table, name)); }
  void erase_key(std::string_view key) {
    batch.push_back({Operation::Kind::erase, std::string{key}});
  }

  void schedule(ScheduledJob job) {
    batch.push_back({Operation::Kind::put, key_of(job), job.demand ? encode(*job.demand) : ""});
    scheduled.push_back(std::move(job));
  }

  void cancel(const ScheduledJob& job) { erase_key(key_of(job)); }
  void count_status(FeedStatus status, int added) {
    if (status != FeedStatus::active) failing_added[status] += added;
  }
  void log(const Event& event) { events.push_back({encode(event)}); }
  // Also makes the event's entry the one that is stored for its feed.
  void log_and_store(const Event& event) { events.push_back({encode(event), entry_row_of(event)}); }
  std::string entry_row_of(const Event& event) const {
    return key_of(shard, Table::entry, joined(event.feed_url, event.entry.value().key));
  }

  Shard shard;
  Batch batch;
  std::vector<LoggedEvent> events;
  std::vector<ScheduledJob> scheduled;
  int feeds_added = 0;
  std::int64_t prior_bytes_added = 0;
  std::int64_t document_bytes_added = 0;
  std::map<FeedStatus, int> failing_added;
  std::optional<Guard> guard;
  std::optional<Trim> trim;
  bool replicated = true;  // false for records that a successor can do without; it logs no event
};

}  // namespace serene
