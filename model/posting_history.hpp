#pragma once

#include <cstdint>
#include <vector>

#include "util/fields.hpp"
#include "util/time.hpp"

namespace serene {

// What is remembered of when a feed posts, in about 250 bytes. polling/forecast.hpp uses it.
struct PostingHistory {
  Time learned_at{};                 // the last poll that found something, or the first poll
  Time counted_from{};               // the start of the time that `count` covers
  Time last_posted{};                // the newest entry's time, or zero if none is known
  double count = 0;                  // of entries at `learned_at`; older ones count for less
  Duration safe_wait{};              // a longer wait after `learned_at` might lose entries
  std::vector<std::uint16_t> slots;  // five-minute slots of the week with an entry, oldest first
  std::vector<std::uint16_t> trust;  // how well each pattern has foreseen the entries
  // Thousandths of entries, in each band of the time since the entry before (polling/gaps.hpp).
  std::vector<std::uint32_t> came;
  std::vector<std::uint32_t> foreseen;

  bool empty() const { return learned_at == Time{} && safe_wait == Duration{}; }

  SERENE_RECORD(learned_at, counted_from, last_posted, count, safe_wait, slots, trust, came,
                foreseen)
};

}  // namespace serene
