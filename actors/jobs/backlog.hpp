#pragma once

#include "model/job.hpp"

#include <functional>
#include <map>
#include <vector>

namespace serene {

// Which of one host's due polls should go next, while the host cannot keep up (R3). It holds the
// keys of only the most pressing ones, which may have been cancelled since.
class Backlog {
 public:
  using Visit = std::function<bool(std::string_view key, std::string_view demand)>;
  // Visits the due polls that have not started, for as long as the visit gives true.
  using Scan = std::function<void(const Visit&)>;

  // Someone waits for this poll, so it does not wait for the next ranking.
  void put_first(const ScheduledJob& job);

  // The key of the next poll, or nothing if the turn belongs to the one that is most overdue.
  std::optional<std::string> next(Time now, const Scan& scan);

  void note_start(bool by_rank) { ranked_in_a_row_ = by_rank ? ranked_in_a_row_ + 1 : 0; }

 private:
  void rank(Time now, const Scan& scan);

  std::multimap<Time, std::string> awaited_;            // by when they are due
  std::vector<std::pair<double, std::string>> ranked_;  // the most pressing last
  Time ranked_at_;
  std::size_t ranked_in_a_row_ = 0;
};

}  // namespace serene
