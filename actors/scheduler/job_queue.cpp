#include "actors/scheduler/job_queue.hpp"

#include <algorithm>

#include "actors/host/host_name.hpp"

namespace serene {
namespace {

// Enough that a host's next request is always queued, and its connection worth keeping.
constexpr std::size_t most_per_host = 3;
constexpr std::array<std::size_t, job_count> most_running{18'000, 3'000, 1'500};
// Keeps a report quick.
constexpr std::size_t most_counted = 10'000;

// The shard, job and host that a lane's appointments share.
Appointment sample_of(std::string_view lane) {
  return appointment_in(lane_from(lane, {}));
}

}  // namespace

void Agenda::load(Shard shard) {
  loaded_[shard] = true;
  const auto table = key_of(shard, Table::appointment);
  for (auto from = table;;) {
    std::optional<Appointment> first;
    store_.disk().scan(from, end_of(table), [&](std::string_view key, std::string_view) {
      first = appointment_in(key);
      return false;
    });
    if (!first) return;
    book(*first);
    from = end_of(lane_of(*first));
  }
}

void Agenda::drop(Shard shard) {
  loaded_[shard] = false;
  const auto table = key_of(shard, Table::appointment);
  auto lane = lanes_.lower_bound(table);
  while (lane != lanes_.end() && lane->first.starts_with(table)) lane = erase(lane);
}

void Agenda::book(const Appointment& appointment) {
  if (!loaded_[appointment.shard]) return;
  const auto [lane, is_new] = lanes_.try_emplace(lane_of(appointment));
  if (is_new) ++track(appointment.job).lanes;
  if (appointment.due < lane->second.due) reschedule(lane, appointment.due);
}

void Agenda::reschedule(Lanes::iterator lane, Time due) {
  auto& timeline = track(sample_of(lane->first).job).timeline;
  timeline.erase({std::exchange(lane->second.due, due), lane->first});
  if (!lane->second.parked) timeline.emplace(due, lane->first);
}

Agenda::Lanes::iterator Agenda::erase(Lanes::iterator lane) {
  auto& its = track(sample_of(lane->first).job);
  its.timeline.erase({lane->second.due, lane->first});
  --its.lanes;
  return lanes_.erase(lane);
}

Agenda::GateName Agenda::gate_of(const Appointment& appointment) const {
  return {appointment.job, host_of(settings_, appointment.host)};
}

std::vector<Appointment> Agenda::take_due(Time now, std::size_t most) {
  while (!reopenings_.empty() && reopenings_.begin()->first <= now) {
    const auto name = std::move(reopenings_.extract(reopenings_.begin()).value().second);
    gates_[name].closed = false;
    let_next_through(name);
  }
  std::vector<Appointment> started;
  for (std::size_t job = 0; job < job_count; ++job) {
    const auto& [timeline, lanes, running] = tracks_.at(job);
    const auto enough = started.size() + most;
    while (!timeline.empty() && timeline.begin()->first <= now && running < most_running.at(job) &&
           started.size() < enough) {
      serve(lanes_.find(timeline.begin()->second), now, started);
    }
  }
  return started;
}

void Agenda::serve(Lanes::iterator lane, Time now, std::vector<Appointment>& started) {
  const auto name = gate_of(sample_of(lane->first));
  auto& gate = gates_[name];
  if (gate.closed || gate.running >= most_per_host) {
    lane->second.parked = true;
    reschedule(lane, lane->second.due);
    gate.parked.push_back(lane->first);
    return;
  }
  std::optional<Time> next;
  store_.disk().scan(lane_from(lane->first, lane->second.due), end_of(lane->first),
                     [&](std::string_view key, std::string_view) {
                       next = end_of_time;
                       if (started_.contains(std::string{key})) return true;
                       auto appointment = appointment_in(key);
                       if (appointment.due > now || gate.running >= most_per_host) {
                         next = appointment.due;
                         return false;
                       }
                       started_.emplace(key);
                       ++gate.running;
                       ++track(appointment.job).running;
                       if (appointment.job == Job::poll) running_polls_.insert(appointment.due);
                       started.push_back(std::move(appointment));
                       return true;
                     });
  if (next) {
    reschedule(lane, *next);
  } else {
    erase(lane);
  }
  let_next_through(name);
}

void Agenda::let_next_through(const GateName& name) {
  const auto found = gates_.find(name);
  auto& gate = found->second;
  if (gate.closed || gate.running >= most_per_host) return;
  while (!gate.parked.empty()) {
    const auto lane = lanes_.find(gate.parked.front());
    gate.parked.pop_front();
    // Its shard may have been dropped since.
    if (lane == lanes_.end() || !std::exchange(lane->second.parked, false)) continue;
    return reschedule(lane, lane->second.due);
  }
  if (gate.running == 0) gates_.erase(found);
}

void Agenda::finish(const Appointment& appointment, std::optional<Time> host_closed_until) {
  const auto name = gate_of(appointment);
  auto& gate = gates_[name];
  --gate.running;
  --track(appointment.job).running;
  if (appointment.job == Job::poll) running_polls_.erase(running_polls_.find(appointment.due));
  if (host_closed_until && !std::exchange(gate.closed, true)) {
    reopenings_.emplace(*host_closed_until, name);
  }
  let_next_through(name);
}

void Agenda::forget(const Appointment& appointment) {
  started_.erase(key_of(appointment));
  // The lane has moved past it, and it is still there if the job was deferred or failed.
  book(appointment);
}

void Agenda::reopen(const std::string& host) {
  std::erase_if(reopenings_, [&](const auto& reopening) {
    const auto& name = reopening.second;
    if (name.second != host) return false;
    gates_[name].closed = false;
    let_next_through(name);
    return true;
  });
}

Time Agenda::next_due() const {
  auto next = reopenings_.empty() ? end_of_time : reopenings_.begin()->first;
  for (std::size_t job = 0; job < job_count; ++job) {
    const auto& [timeline, lanes, running] = tracks_.at(job);
    if (!timeline.empty() && running < most_running.at(job)) {
      next = std::min(next, timeline.begin()->first);
    }
  }
  return next;
}

AgendaReport Agenda::report(Time now) const {
  const auto idle = [](const Track& each) { return each.running == 0; };
  AgendaReport report{.idle = next_due() > now && std::ranges::all_of(tracks_, idle),
                      .hosts = tracks_.front().lanes,
                      .overdue = running_polls_.size()};
  if (!running_polls_.empty()) report.lag = now - *running_polls_.begin();
  const auto& polls = tracks_.front().timeline;
  if (!polls.empty()) report.lag = std::max(report.lag, now - polls.begin()->first);

  auto budget = most_counted;
  for (const auto& [name, gate] : gates_) {
    for (const auto& lane : gate.parked) tally(lane, now, budget, report);
  }
  for (const auto& each : tracks_) {
    for (const auto& [due, lane] : each.timeline) {
      if (due > now || budget == 0) break;
      tally(lane, now, budget, report);
    }
  }
  return report;
}

void Agenda::tally(std::string_view lane, Time now, std::size_t& budget,
                   AgendaReport& report) const {
  const auto found = budget > 0 ? lanes_.find(lane) : lanes_.end();
  if (found == lanes_.end() || found->second.due > now) return;
  const auto [job, host] = gate_of(sample_of(lane));
  std::size_t due = 0;
  store_.disk().scan(lane_from(lane, found->second.due), lane_from(lane, now + 1ms),
                     [&](std::string_view key, std::string_view) {
                       if (!started_.contains(std::string{key})) ++due;
                       return --budget > 0;
                     });
  if (due > 0) report.backlog[host] += due;
  if (job == Job::poll) report.overdue += due;
}

}  // namespace serene
