#pragma once

#include <chrono>
#include <cstddef>
#include <vector>

#include "model/posting_history.hpp"
#include "util/time.hpp"

// When in the week a feed posts. The week starts on Thursday at 00:00 UTC, as Unix time does.
namespace serene {

using Slots = std::chrono::duration<std::int64_t, std::ratio<300>>;

constexpr std::size_t slots_per_day = one_day / Slots{1};
constexpr std::size_t slots_per_week = 7 * slots_per_day;

// Slots start four minutes before the clock's, so that the many entries which are scheduled for a
// round time come near the end of one, where a poll can follow.
std::size_t slot_of(Time time);
Time start_of_slot(Time time);

// Gives more trust to the patterns that foresaw an entry in this slot.
void judge_patterns(PostingHistory& history, std::size_t slot);

void remember_slot(PostingHistory& history, std::size_t slot);

// How likely an entry is in each of `count` slots from `first` on. The mean of a week is 1.
std::vector<double> forecast_slots(const PostingHistory& history, std::size_t first,
                                   std::size_t count);

}  // namespace serene
