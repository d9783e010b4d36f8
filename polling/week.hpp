#pragma once

#include <array>
#include <chrono>
#include <cstddef>

#include "model/posting_history.hpp"
#include "util/time.hpp"

// When in the week a feed posts. The week starts on Thursday at 00:00 UTC, as Unix time does.
namespace serene {

using Slots = std::chrono::duration<std::int64_t, std::ratio<300>>;

constexpr std::size_t slots_per_day = one_day / Slots{1};
constexpr std::size_t slots_per_week = 7 * slots_per_day;

// How likely an entry is in each slot. The mean is 1.
using WeekForecast = std::array<float, slots_per_week>;

std::size_t slot_of(Time time);

// Gives more trust to the patterns that foresaw an entry in this slot.
void judge_patterns(PostingHistory& history, std::size_t slot);

void remember_slot(PostingHistory& history, std::size_t slot);

WeekForecast forecast_week(const PostingHistory& history);

}  // namespace serene
