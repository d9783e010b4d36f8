#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "actors/jobs/backlog.hpp"
#include "messages/requests.hpp"
#include "model/settings.hpp"
#include "storage/store.hpp"

namespace serene {

// Chooses which of the stored jobs start next. The jobs lie on disk in host queues, one for each
// shard, kind of job and host name, and memory holds only when each queue is next due: for polls
// always, and for other kinds if that is soon. A gate for each kind and host limits how many run at
// once, so that no backlog crowds out the other hosts.
class JobQueue {
 public:
  JobQueue(const Store& store, const Settings& settings) : store_{store}, settings_{settings} {}

  // A shard's queues become known as `read_on` comes to them.
  void load(Shard shard);
  void drop(Shard shard);
  // Reads a few thousand keys at most, so that polls can start before all are read.
  void read_on(Time now);
  bool is_reading() const { return !unread_from_.empty(); }
  // When read_on should look further ahead.
  Time next_reading() const;

  // Notes a job that the store has, or may have.
  void add(const ScheduledJob& job);

  // The jobs to start now: about `most` of each kind at most. Each must be finished later.
  std::vector<ScheduledJob> take_due(Time now, std::size_t most);

  // Frees the job's place at its gate. Until it is also forgotten it does not start again.
  void finish(const ScheduledJob& job, std::optional<Time> host_closed_until);
  void forget(const ScheduledJob& job);

  void reopen(const std::string& host);

  // When take_due can next give anything, unless a job finishes first.
  Time next_due() const;

  JobQueueReport report(Time now) const;

 private:
  struct HostQueue {
    Time due = end_of_time;  // no job that has yet to start is earlier
    bool parked = false;     // the queue waits at its gate instead of on the timeline
    bool is_new = true;      // it has yet to have a turn
    Time released_at;        // by its gate; before that its jobs were waiting for their host

    Time ready_at() const { return std::max(due, released_at); }
  };

  struct Gate {
    std::size_t running = 0;
    bool closed = false;
    std::deque<std::string> parked;
    std::optional<Backlog> backlog;  // from when a poll first had to wait here
  };

  struct Tallied {
    std::size_t queues = 0;
    std::size_t jobs = 0;
  };

  using HostQueues = std::map<std::string, HostQueue, std::less<>>;
  using GateName = std::pair<JobKind, std::string>;

  using ByDue = std::set<std::pair<Time, std::string_view>>;  // the views are of keys in queues_

  // New queues wait apart from the others, which an import would otherwise bury.
  struct Timeline {
    ByDue known;
    ByDue newcomers;
    std::size_t queues = 0;
    std::size_t running = 0;

    ByDue& line_of(const HostQueue& queue) { return queue.is_new ? newcomers : known; }
    static Time first_due(const ByDue& line) {
      return line.empty() ? end_of_time : line.begin()->first;
    }
    Time first_due() const { return std::min(first_due(known), first_due(newcomers)); }
  };

  Timeline& timeline_of(JobKind kind) { return timelines_.at(static_cast<std::size_t>(kind)); }
  GateName gate_of(const ScheduledJob& job) const;
  bool is_far_off(JobKind kind, Time due) const {
    return kind != JobKind::poll && due >= read_until_;
  }
  void read_queues(Shard shard, std::size_t& keys_left);
  void reschedule(HostQueues::iterator queue, Time due);
  HostQueues::iterator erase(HostQueues::iterator queue);
  void serve(HostQueues::iterator queue, Time now, std::vector<ScheduledJob>& started);
  void park(HostQueues::iterator queue, Gate& gate, bool in_front);
  void start_most_pressing(Gate& gate, const std::string& queue, Time now,
                           std::vector<ScheduledJob>& started);
  void start(std::string_view key, Gate& gate, Time now, std::vector<ScheduledJob>& started);
  bool scan_due(std::string_view queue, Time now, const Backlog::Visit& visit) const;
  void let_next_through(const GateName& name);
  void tally(std::string_view queue, JobKind kind, Time now, Tallied& tallied,
             JobQueueReport& report) const;

  const Store& store_;
  const Settings& settings_;
  PerShard<bool> loaded_;
  std::map<Shard, std::string> unread_from_;
  Time read_until_;
  HostQueues queues_;
  std::array<Timeline, job_kind_count> timelines_;
  std::map<GateName, Gate> gates_;
  std::set<std::pair<Time, GateName>> reopenings_;
  std::unordered_map<std::string, Time> started_;  // by key: from when the job counts as late
  std::multiset<Time> running_polls_;              // the same times
  Time taken_until_;
};

}  // namespace serene
