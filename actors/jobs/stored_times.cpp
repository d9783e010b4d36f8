#include "actors/jobs/stored_times.hpp"

#include <set>

#include "actors/robots/robots_record.hpp"

namespace serene {
namespace {

// Any record of an expiring table, of which only the expiry is read.
struct ExpiryOnly {
  Time expires_at;
  SERENE_RECORD(expires_at)
};

constexpr Duration longest_wait = 30 * one_day;  // P6
constexpr std::size_t most_bytes_written = 4'000'000;

// Finds the times in a record, however deep they lie.
class Times {
 public:
  explicit Times(std::function<void(Time&)> visit) : visit_{std::move(visit)} {}

  // Zero and the end of time stand for "never".
  void in(Time& time) const {
    if (time != Time{} && time < end_of_time) visit_(time);
  }

  void in(DayCount& count) const {
    Time day = count.day;
    visit_(day);
    count.day = std::chrono::round<std::chrono::days>(day);
  }

  void in(PostingHistory& history) const {
    in(history.learned_at);
    in(history.counted_from);
    history.last_posted = std::min(history.last_posted, history.learned_at);
  }

  template <class T>
  void in(std::optional<T>& value) const {
    if (value) in(*value);
  }

  template <Record T>
  void in(std::vector<T>& values) const {
    for (auto& value : values) in(value);
  }

  template <class T>
  void in(T& value) const {
    if constexpr (Record<T>)
      std::apply([this](auto&... field) { (this->in(field), ...); }, value.fields());
  }

 private:
  std::function<void(Time&)> visit_;
};

// A record shows that by a time within the spell, or beyond any wait from before it. In doubt a
// wait is left too long, since cutting it short would break a promise.
template <class T>
bool was_stored_by_wrong_clock(T record, const ClockJump& jump) {
  if (!jump.undoes) return true;
  const auto& spell = *jump.undoes;
  // An operator's pause, which is a bare time, may have any length.
  const auto latest_right =
      std::is_same_v<T, Time> ? end_of_time : spell.right_until + longest_wait;
  bool shown = false;
  Times{[&](Time& time) {
    shown |= time >= spell.from && (time <= spell.to || time > latest_right);
  }}.in(record);
  return shown;
}

void move(auto& record, const ClockJump& jump) {
  Times{[&](Time& time) {
    if (!jump.undoes || time >= jump.undoes->from) time += jump.by;
  }}.in(record);
}

using Put = std::function<void(Operation)>;

template <class T>
void move_table(const Store& store, Shard shard, Table table, const ClockJump& jump,
                const Put& put) {
  store.scan(key_of(shard, table), [&](std::string_view key, std::string_view value) {
    auto record = decode<T>(value);
    if (!was_stored_by_wrong_clock(record, jump)) return true;
    move(record, jump);
    // Rules of unknown age are read again, since here it is trusting them too long that does harm.
    if constexpr (std::is_same_v<T, RobotsRecord>) {
      if (jump.by < 0ms) record.fresh_until = {};
    }
    if (auto bytes = encode(record); bytes != value)
      put({Operation::Kind::put, std::string{key}, std::move(bytes)});
    return true;
  });
}

struct JobTimes {
  Time due;
  std::optional<Demand> demand;
  SERENE_FIELDS(due, demand)
};

// A job moves whenever the record that calls for it does, since the two must agree on its time.
void move_jobs(const Store& store, const ClockJump& jump, Change& change) {
  constexpr std::array record_tables{Table::feed, Table::image_lookup, Table::icon_search,
                                     Table::hub_lease};
  std::set<std::string> moved_records;
  for (const auto& put : change.batch) moved_records.insert(put.key);
  std::vector<ScheduledJob> jobs;
  store.scan(key_of(change.shard, Table::job), [&](std::string_view key, std::string_view value) {
    auto job = job_in(key);
    JobTimes times{job.due, value.empty() ? std::nullopt : std::optional{decode<Demand>(value)}};
    const auto kind = static_cast<std::size_t>(job.kind);
    const bool with_record =
        kind < record_tables.size() &&
        moved_records.contains(key_of(change.shard, record_tables.at(kind), job.subject));
    if (!with_record && !was_stored_by_wrong_clock(times, jump)) return true;
    move(times, jump);
    job.due = times.due;
    job.demand = times.demand;
    jobs.push_back(std::move(job));
    change.erase_key(key);
    return true;
  });
  for (auto& job : jobs) change.schedule(std::move(job));
  // The scheduler reads them when the shard is served.
  change.scheduled.clear();
}

}  // namespace

void move_stored_times(const Store& store, Change& change, const ClockJump& jump) {
  const Shard shard = change.shard;
  const Put put = [&](Operation moved) { change.batch.push_back(std::move(moved)); };
  move_table<FeedRecord>(store, shard, Table::feed, jump, put);
  move_table<ImageLookup>(store, shard, Table::image_lookup, jump, put);
  move_table<IconSearch>(store, shard, Table::icon_search, jump, put);
  move_table<HubLease>(store, shard, Table::hub_lease, jump, put);
  move_jobs(store, jump, change);
  move_table<OutstandingWait>(store, shard, Table::unsubscribed, jump, put);
  move_table<HostRecord>(store, shard, Table::host, jump, put);
  move_table<HostDays>(store, shard, Table::host_days, jump, put);
  move_table<RobotsRecord>(store, shard, Table::robots, jump, put);
  move_table<PageRecord>(store, shard, Table::page, jump, put);
  move_table<Time>(store, shard, Table::pause, jump, put);
  move_table<Tombstone>(store, shard, Table::tombstone, jump, put);
  move_table<MirrorUse>(store, shard, Table::mirror_use, jump, put);
  for (const auto table : {Table::throttled, Table::address})
    move_table<ExpiryOnly>(store, shard, table, jump, put);
}

Result<Nothing> move_bulky_times(Store& store, Shard shard, const ClockJump& jump) {
  Change change{shard};
  std::size_t bytes = 0;
  const auto write = [&] {
    bytes = 0;
    if (!change.batch.empty()) value_or_throw(store.write(std::exchange(change, Change{shard})));
    return Nothing{};
  };
  const Put put = [&](Operation moved) {
    bytes += moved.value.size();
    change.batch.push_back(std::move(moved));
    if (bytes >= most_bytes_written) write();
  };
  return attempt([&] {
    move_table<IconRecord>(store, shard, Table::icon, jump, put);
    for (const auto table : {Table::preview, Table::capture})
      move_table<ExpiryOnly>(store, shard, table, jump, put);
    return write();
  });
}

}  // namespace serene
