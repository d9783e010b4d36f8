#pragma once

#include "storage/store.hpp"

namespace serene {

// Adds a request to the counts of its day.
void count_request(std::vector<DayCount>& today, const DayCount& request);

// Moves counts from before `now`'s day out of the host's record.
void archive_past_days(std::vector<DayCount>& today, const Store& store, Change& change,
                       const std::string& host, Time now);

// All that are kept, oldest first.
std::vector<DayCount> days_of(const Store& store, const std::string& host, const HostRecord& record,
                              Time now);

inline Time day_of(Time time) {
  return std::chrono::floor<std::chrono::days>(time);
}

}  // namespace serene
