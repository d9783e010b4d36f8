#include "actors/jobs/job_queue.hpp"

#include <algorithm>

#include "actors/host/host_name.hpp"
#include "model/host_controls.hpp"

namespace serene {
namespace {

// Enough that a host's next request is always queued, and its connection worth keeping.
constexpr std::size_t most_per_host = 3;
constexpr std::array<std::size_t, job_kind_count> most_running{18'000, 3'000, 1'500, 500};
// These keep a report quick. A queue that is not read counts as one job.
constexpr std::size_t most_counted = 10'000;
constexpr std::size_t most_queues_read = 100;
constexpr std::size_t most_hosts_named = 1'000;
constexpr std::size_t most_keys_read = 5'000;
// Passing over about this many of a host's jobs costs as much as a seek to the next host.
constexpr std::size_t most_keys_passed = 16;
// Queues other than polls are read this far ahead, and again when half of that has passed. Nearly
// every host has an icon to check within the month.
constexpr Duration lookahead = 2h;

// A job with the shard, kind and host that all the jobs of a host queue share.
ScheduledJob sample_of(std::string_view queue) {
  return job_in(host_queue_from(queue, {}));
}

}  // namespace

void JobQueue::load(Shard shard) {
  loaded_[shard] = true;
  unread_from_[shard] = key_of(shard, Table::job);
}

Time JobQueue::next_reading() const {
  return read_until_ - lookahead / 2;
}

void JobQueue::read_on(Time now) {
  if (now >= next_reading()) {
    read_until_ = now + lookahead;
    for (const Shard shard : all_shards()) {
      if (!loaded_[shard]) continue;
      const auto after_polls = end_of(host_queues_of(shard, JobKind::poll));
      auto& from = unread_from_.try_emplace(shard, after_polls).first->second;
      from = std::min(from, after_polls);
    }
  }
  for (auto keys_left = most_keys_read; keys_left > 0 && is_reading();)
    read_queues(unread_from_.begin()->first, keys_left);
}

// Notes the first job of each queue, and stops early at a long queue to seek past it.
void JobQueue::read_queues(Shard shard, std::size_t& keys_left) {
  std::string queue;
  std::size_t passed = 0;
  bool stopped = false;
  store_.disk().scan(unread_from_[shard], end_of(key_of(shard, Table::job)),
                     [&](std::string_view key, auto /*demand*/) {
                       if (queue.empty() || !key.starts_with(queue)) {
                         const auto first = job_in(key);
                         add(first);
                         queue = host_queue_of(first);
                         passed = 0;
                       }
                       stopped = --keys_left == 0 || ++passed > most_keys_passed;
                       return !stopped;
                     });
  if (stopped) {
    unread_from_[shard] = end_of(queue);
  } else {
    unread_from_.erase(shard);
  }
}

void JobQueue::drop(Shard shard) {
  unread_from_.erase(shard);
  loaded_[shard] = false;
  const auto table = key_of(shard, Table::job);
  auto queue = queues_.lower_bound(table);
  while (queue != queues_.end() && queue->first.starts_with(table)) queue = erase(queue);
}

void JobQueue::add(const ScheduledJob& job) {
  // A job of a kind that a newer release has added stays on disk for that release.
  if (!loaded_[job.shard] || static_cast<std::size_t>(job.kind) >= job_kind_count) return;
  if (is_far_off(job.kind, job.due)) return;
  const auto [queue, is_new] = queues_.try_emplace(host_queue_of(job));
  if (is_new) ++timeline_of(job.kind).queues;
  if (job.due < queue->second.due) reschedule(queue, job.due);
  if (!job.demand || job.demand->weight < Demand::foremost) return;
  const auto gate = gates_.find(gate_of(job));
  if (gate != gates_.end() && gate->second.backlog) gate->second.backlog->put_first(job);
}

void JobQueue::reschedule(HostQueues::iterator queue, Time due) {
  auto& by_due = timeline_of(sample_of(queue->first).kind).line_of(queue->second);
  by_due.erase({queue->second.ready_at(), queue->first});
  queue->second.due = due;
  if (!queue->second.parked) by_due.emplace(queue->second.ready_at(), queue->first);
}

JobQueue::HostQueues::iterator JobQueue::erase(HostQueues::iterator queue) {
  auto& timeline = timeline_of(sample_of(queue->first).kind);
  timeline.line_of(queue->second).erase({queue->second.ready_at(), queue->first});
  --timeline.queues;
  return queues_.erase(queue);
}

JobQueue::GateName JobQueue::gate_of(const ScheduledJob& job) const {
  return {job.kind, host_of(settings_, job.host)};
}

std::vector<ScheduledJob> JobQueue::take_due(Time now, std::size_t most) {
  taken_until_ = now;
  while (!reopenings_.empty() && reopenings_.begin()->first <= now) {
    const auto name = std::move(reopenings_.extract(reopenings_.begin()).value().second);
    gates_[name].closed = false;
    let_next_through(name);
  }
  std::vector<ScheduledJob> started;
  for (std::size_t kind = 0; kind < job_kind_count; ++kind) {
    const auto& timeline = timelines_.at(kind);
    const auto enough = started.size() + most;
    while (timeline.first_due() <= now && timeline.running < most_running.at(kind) &&
           started.size() < enough) {
      const bool takes_known =
          Timeline::first_due(timeline.known) <= now &&
          (Timeline::first_due(timeline.newcomers) > now || enough - started.size() > most / 4);
      const auto& line = takes_known ? timeline.known : timeline.newcomers;
      serve(queues_.find(line.begin()->second), now, started);
    }
  }
  return started;
}

void JobQueue::serve(HostQueues::iterator queue, Time now, std::vector<ScheduledJob>& started) {
  const auto name = gate_of(sample_of(queue->first));
  if (std::exchange(queue->second.is_new, false))
    timeline_of(name.first).newcomers.erase({queue->second.ready_at(), queue->first});
  auto& gate = gates_[name];
  if (gate.closed || gate.running >= most_per_host) {
    if (name.first == JobKind::poll && !gate.backlog) gate.backlog.emplace();
    return park(queue, gate, false);
  }
  start_most_pressing(gate, queue->first, now, started);
  if (gate.running >= most_per_host) return park(queue, gate, true);
  std::optional<Time> next;
  store_.disk().scan(host_queue_from(queue->first, queue->second.due), end_of(queue->first),
                     [&](std::string_view key, std::string_view) {
                       next = end_of_time;
                       if (started_.contains(std::string{key})) return true;
                       if (const auto due = job_in(key).due;
                           due > now || gate.running >= most_per_host) {
                         next = due;
                         return false;
                       }
                       start(key, gate, now, started);
                       if (gate.backlog) gate.backlog->note_start(false);
                       return true;
                     });
  if (next && !is_far_off(name.first, *next)) {
    reschedule(queue, *next);
  } else {
    erase(queue);
  }
  let_next_through(name);
}

void JobQueue::park(HostQueues::iterator queue, Gate& gate, bool in_front) {
  queue->second.parked = true;
  reschedule(queue, queue->second.due);
  gate.parked.insert(in_front ? gate.parked.begin() : gate.parked.end(), queue->first);
}

void JobQueue::start_most_pressing(Gate& gate, const std::string& queue, Time now,
                                   std::vector<ScheduledJob>& started) {
  const auto scan = [&](const Backlog::Visit& visit) {
    if (!scan_due(queue, now, visit)) return;
    for (const auto& parked : gate.parked) {
      if (!scan_due(parked, now, visit)) return;
    }
  };
  while (gate.backlog && gate.running < most_per_host) {
    const auto key = gate.backlog->next(now, scan);
    if (!key) return;
    if (started_.contains(*key) || !loaded_[job_in(*key).shard] || !store_.disk().get(*key))
      continue;
    start(*key, gate, now, started);
    gate.backlog->note_start(true);
  }
}

void JobQueue::start(std::string_view key, Gate& gate, Time now,
                     std::vector<ScheduledJob>& started) {
  const auto& job = started.emplace_back(job_in(key));
  // The time spent in a host's backlog is no lateness of the node's.
  const auto late_from = gate.backlog ? now : job.due;
  started_.emplace(key, late_from);
  ++gate.running;
  ++timeline_of(job.kind).running;
  if (job.kind == JobKind::poll) running_polls_.insert(late_from);
}

// Visits a host queue's due jobs that have not started. Gives false if the visit did.
bool JobQueue::scan_due(std::string_view queue, Time now, const Backlog::Visit& visit) const {
  const auto found = queues_.find(queue);
  if (found == queues_.end() || found->second.due > now) return true;
  bool go_on = true;
  store_.disk().scan(host_queue_from(queue, found->second.due), host_queue_from(queue, now + 1ms),
                     [&](std::string_view key, std::string_view value) {
                       go_on = started_.contains(std::string{key}) || visit(key, value);
                       return go_on;
                     });
  return go_on;
}

void JobQueue::let_next_through(const GateName& name) {
  const auto found = gates_.find(name);
  auto& gate = found->second;
  if (gate.closed || gate.running >= most_per_host) return;
  while (!gate.parked.empty()) {
    const auto queue = queues_.find(gate.parked.front());
    gate.parked.pop_front();
    // The queue's shard may have been dropped since it was parked.
    if (queue == queues_.end() || !std::exchange(queue->second.parked, false)) continue;
    queue->second.released_at = taken_until_;
    return reschedule(queue, queue->second.due);
  }
  if (gate.running == 0) gates_.erase(found);
}

void JobQueue::finish(const ScheduledJob& job, std::optional<Time> host_closed_until) {
  const auto name = gate_of(job);
  auto& gate = gates_[name];
  --gate.running;
  --timeline_of(job.kind).running;
  if (job.kind == JobKind::poll)
    running_polls_.erase(running_polls_.find(started_.at(key_of(job))));
  if (host_closed_until && !std::exchange(gate.closed, true)) {
    reopenings_.emplace(*host_closed_until, name);
  }
  let_next_through(name);
}

void JobQueue::forget(const ScheduledJob& job) {
  started_.erase(key_of(job));
  // The host queue's due time has passed this job, which is still on disk if it was deferred or
  // failed.
  add(job);
}

void JobQueue::reopen(const std::string& host) {
  std::erase_if(reopenings_, [&](const auto& reopening) {
    const auto& name = reopening.second;
    if (stands_for_all(host) ? shard_of(name.second) != shard_of(host) : name.second != host)
      return false;
    gates_[name].closed = false;
    let_next_through(name);
    return true;
  });
}

Time JobQueue::next_due() const {
  auto next = reopenings_.empty() ? end_of_time : reopenings_.begin()->first;
  for (std::size_t kind = 0; kind < job_kind_count; ++kind) {
    const auto& timeline = timelines_.at(kind);
    if (timeline.running < most_running.at(kind)) next = std::min(next, timeline.first_due());
  }
  return next;
}

JobQueueReport JobQueue::report(Time now) const {
  const auto idle = [](const Timeline& each) { return each.running == 0; };
  JobQueueReport report{
      .idle = !is_reading() && next_due() > now && std::ranges::all_of(timelines_, idle),
      .hosts = timelines_.front().queues,
      .overdue = running_polls_.size()};
  if (!running_polls_.empty()) report.lag = now - *running_polls_.begin();
  report.lag = std::max(report.lag, now - std::min(now, timelines_.front().first_due()));

  // Each kind has limits of its own, so that a backlog of icons hides no overdue poll.
  std::array<Tallied, job_kind_count> tallied{};
  std::vector<std::tuple<Time, JobKind, std::string_view>> parked;
  for (const auto& [name, gate] : gates_) {
    for (const auto& each : gate.parked) {
      if (const auto queue = queues_.find(each); queue != queues_.end() && queue->second.due <= now)
        parked.emplace_back(queue->second.due, name.first, each);
    }
  }
  // The longest backlogs have the oldest jobs, and are read first.
  std::ranges::sort(parked);
  for (const auto& [due, kind, queue] : parked)
    tally(queue, kind, now, tallied.at(static_cast<std::size_t>(kind)), report);
  for (std::size_t kind = 0; kind < job_kind_count; ++kind) {
    for (const auto* line : {&timelines_.at(kind).known, &timelines_.at(kind).newcomers}) {
      for (const auto& [due, queue] : *line) {
        if (due > now || tallied.at(kind).jobs >= most_counted) break;
        tally(queue, static_cast<JobKind>(kind), now, tallied.at(kind), report);
      }
    }
  }
  return report;
}

void JobQueue::tally(std::string_view queue, JobKind kind, Time now, Tallied& tallied,
                     JobQueueReport& report) const {
  if (tallied.jobs >= most_counted) return;
  std::size_t due = 0;
  if (++tallied.queues > most_queues_read) {
    due = 1;
  } else {
    scan_due(queue, now, [&](auto, auto) { return tallied.jobs + ++due < most_counted; });
  }
  tallied.jobs += due;
  if (kind == JobKind::poll) report.overdue += due;
  if (due > 0 && tallied.queues <= most_hosts_named)
    report.backlog[gate_of(sample_of(queue)).second] += due;
}

}  // namespace serene
