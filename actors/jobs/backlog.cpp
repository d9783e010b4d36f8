#include "actors/jobs/backlog.hpp"

#include "storage/keys.hpp"
#include "util/codec.hpp"

#include <algorithm>

namespace serene {
namespace {

// Every fourth turn goes by lateness alone, so that no feed starves.
constexpr std::size_t most_ranked_in_a_row = 3;
constexpr Duration ranking_lifetime = 1min;
// A ranking reads at most this many jobs and keeps an eighth, so a turn costs about eight reads.
constexpr std::size_t most_read = 50'000;
constexpr std::size_t fewest_kept = 16;

// The delay that the entries now waiting have built up, if they came evenly. Serving the largest
// first makes the total delay least.
double pressure_of(std::string_view key, std::string_view value, Time now) {
  const auto demand = value.empty() ? Demand{.since = job_in(key).due} : decode<Demand>(value);
  const double waited = std::max(std::chrono::duration<double>{now - demand.since}.count(), 1.0);
  return demand.weight * waited * waited;
}

}  // namespace

void Backlog::put_first(const ScheduledJob& job) {
  awaited_.emplace(job.due, key_of(job));
}

std::optional<std::string> Backlog::next(Time now, const Scan& scan) {
  if (ranked_in_a_row_ >= most_ranked_in_a_row) return std::nullopt;
  if (!awaited_.empty() && awaited_.begin()->first <= now) {
    return std::move(awaited_.extract(awaited_.begin()).mapped());
  }
  if (now > ranked_at_ + (ranked_.empty() ? 0ms : ranking_lifetime)) rank(now, scan);
  if (ranked_.empty()) return std::nullopt;
  auto key = std::move(ranked_.back().second);
  ranked_.pop_back();
  return key;
}

void Backlog::rank(Time now, const Scan& scan) {
  decltype(ranked_) all;
  scan([&](std::string_view key, std::string_view value) {
    all.emplace_back(pressure_of(key, value, now), key);
    return all.size() < most_read;
  });
  const auto kept = std::min(all.size(), std::max(fewest_kept, all.size() / 8));
  const auto first_kept = all.end() - static_cast<std::ptrdiff_t>(kept);
  std::ranges::nth_element(all, first_kept);
  ranked_.assign(std::move_iterator{first_kept}, std::move_iterator{all.end()});
  std::ranges::sort(ranked_);
  ranked_at_ = now;
}

}  // namespace serene
