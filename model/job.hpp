#pragma once

#include <cstdint>
#include <string>

#include <optional>
#include "model/shard.hpp"
#include "util/fields.hpp"
#include "util/time.hpp"

namespace serene {

// Each kind has a queue of its own per host, so pages that wait never hold up polls. Stored by
// number: append only.
enum class JobKind : std::uint8_t { poll, image, icon, hub };
constexpr std::size_t job_kind_count = 4;

// What decides a poll's place when its host cannot keep up (R3).
struct Demand {
  // The weight of a poll that someone is waiting for.
  static constexpr double foremost = 1e30;

  double weight = 1;  // the entries expected in a day, times a factor for the priority
  Time since;         // the previous poll, if there was one
  SERENE_FIELDS(weight, since)
};

// Work that falls due at a time. It is scheduled in the same write as the state that calls for it,
// and stays on disk until it is done, so neither a crash nor a takeover can lose it.
struct ScheduledJob {
  Shard shard = 0;
  JobKind kind = JobKind::poll;
  std::string host;  // the name that the job will contact first
  Time due;
  std::string subject;           // a feed's URL, the name of an image lookup, or a lease's token
  std::optional<Demand> demand;  // of a poll
};

}  // namespace serene
