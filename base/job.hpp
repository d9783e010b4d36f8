#pragma once

#include <cstdint>
#include <string>

#include "base/shard.hpp"
#include "base/time.hpp"

namespace serene {

// Each kind has a queue of its own per host, so pages that wait never hold up polls. Stored by
// number: append only.
enum class JobKind : std::uint8_t { poll, image, icon };
constexpr std::size_t job_kind_count = 3;

// Work that falls due at a time. It is scheduled in the same write as the state that calls for it,
// and stays on disk until it is done, so neither a crash nor a takeover can lose it.
struct ScheduledJob {
  Shard shard = 0;
  JobKind kind = JobKind::poll;
  std::string host;  // the name that the job will contact first
  Time due;
  std::string subject;  // a feed's URL, or the name of an image lookup
};

}  // namespace serene
