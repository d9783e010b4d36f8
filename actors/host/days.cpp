#include "actors/host/days.hpp"

#include <algorithm>

namespace serene {
namespace {

std::vector<DayCount> with_archive(const Store& store, const std::string& host,
                                   const std::vector<DayCount>& latest, Time now) {
  auto days =
      store.read<HostDays>(shard_of(host), Table::host_days, host).value_or(HostDays{}).days;
  days.insert(days.end(), latest.begin(), latest.end());
  std::erase_if(days,
                [now](const DayCount& count) { return count.day + host_days_kept <= day_of(now); });
  return days;
}

}  // namespace

void count_request(std::vector<DayCount>& today, const DayCount& request) {
  const auto alike = std::ranges::find_if(today, [&](const DayCount& count) {
    return count.day == request.day && count.purpose == request.purpose &&
           count.for_robots == request.for_robots && count.status == request.status;
  });
  if (alike == today.end()) return today.push_back(request);
  alike->requests += request.requests;
  alike->bytes += request.bytes;
}

void archive_past_days(std::vector<DayCount>& today, const Store& store, Change& change,
                       const std::string& host, Time now) {
  const auto current = std::ranges::find(today, day_of(now), &DayCount::day);
  if (current == today.begin()) return;
  change.put(
      Table::host_days, host,
      HostDays{now + host_days_kept, with_archive(store, host, {today.begin(), current}, now)});
  change.replicated = true;
  today.erase(today.begin(), current);
}

std::vector<DayCount> days_of(const Store& store, const std::string& host, const HostRecord& record,
                              Time now) {
  return with_archive(store, host, record.today, now);
}

}  // namespace serene
