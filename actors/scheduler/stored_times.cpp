#include "actors/scheduler/stored_times.hpp"

#include "actors/robots/robots_record.hpp"

namespace serene {
namespace {

// Any record of an expiring table, of which only the expiry is read.
struct ExpiryOnly {
  Time expires_at;
  SERENE_RECORD(expires_at)
};

// Finds the times in a record, however deep they lie.
class Mover {
 public:
  explicit Mover(const std::function<Time(Time)>& moved) : moved_{moved} {}

  // Zero and the end of time stand for "never".
  void visit(Time& time) const {
    if (time != Time{} && time < end_of_time) time = moved_(time);
  }

  void visit(DayCount& count) const {
    count.day = std::chrono::round<std::chrono::days>(moved_(count.day));
  }

  void visit(PostingHistory& history) const {
    visit(history.learned_at);
    visit(history.counted_from);
    history.last_posted = std::min(history.last_posted, history.learned_at);
  }

  template <class T>
  void visit(std::optional<T>& value) const {
    if (value) visit(*value);
  }

  template <Record T>
  void visit(std::vector<T>& values) const {
    for (auto& value : values) visit(value);
  }

  template <class T>
  void visit(T& value) const {
    if constexpr (Record<T>)
      std::apply([this](auto&... field) { (this->visit(field), ...); }, value.fields());
  }

 private:
  const std::function<Time(Time)>& moved_;
};

template <class T>
void move_table(const Store& store, Table table, const Mover& mover, Change& change) {
  store.scan(key_of(change.shard, table), [&](std::string_view key, std::string_view value) {
    auto record = decode<T>(value);
    mover.visit(record);
    if (auto bytes = encode(record); bytes != value)
      change.batch.push_back({Operation::Kind::put, std::string{key}, std::move(bytes)});
    return true;
  });
}

void move_jobs(const Store& store, const Mover& mover, Change& change) {
  std::vector<ScheduledJob> jobs;
  store.scan(key_of(change.shard, Table::job), [&](std::string_view key, std::string_view value) {
    auto& job = jobs.emplace_back(job_in(key));
    if (!value.empty()) job.demand = decode<Demand>(value);
    mover.visit(job.due);
    mover.visit(job.demand);
    change.erase_key(key);
    return true;
  });
  for (auto& job : jobs) change.schedule(std::move(job));
  // The scheduler reads them when the shard is served.
  change.scheduled.clear();
}

}  // namespace

void move_stored_times(const Store& store, Change& change, const std::function<Time(Time)>& moved) {
  const Mover mover{moved};
  move_jobs(store, mover, change);
  move_table<FeedRecord>(store, Table::feed, mover, change);
  move_table<OutstandingWait>(store, Table::unsubscribed, mover, change);
  move_table<HubLease>(store, Table::hub_lease, mover, change);
  move_table<HostRecord>(store, Table::host, mover, change);
  move_table<HostDays>(store, Table::host_days, mover, change);
  move_table<RobotsRecord>(store, Table::robots, mover, change);
  move_table<ImageLookup>(store, Table::image_lookup, mover, change);
  move_table<PageRecord>(store, Table::page, mover, change);
  move_table<IconSearch>(store, Table::icon_search, mover, change);
  move_table<IconRecord>(store, Table::icon, mover, change);
  move_table<Time>(store, Table::pause, mover, change);
  move_table<Time>(store, Table::tombstone, mover, change);
  for (const auto table : {Table::throttled, Table::preview, Table::address, Table::capture})
    move_table<ExpiryOnly>(store, table, mover, change);
}

}  // namespace serene
