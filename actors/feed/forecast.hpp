#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/posting_history.hpp"
#include "base/time.hpp"

// The polling rule (R9): how often a feed posts, and when in the week, decide its next poll.
namespace serene {

struct Intervals {
  Duration shortest;
  Duration longest;
  Duration usual;  // of a feed that posts once a day, at no particular time
};

// What one poll found.
struct Findings {
  std::vector<std::optional<Time>> dates;  // of the new entries, in any order
  std::size_t listed = 0;                  // entries in the document, new or not
  std::optional<Time> previous_poll;       // none for a first document
};

// For a first document, and for each poll that finds something. Time alone slows a quiet feed.
PostingHistory learn(PostingHistory history, const Findings& findings, Time now);

// Always between `shortest` and `longest`. `jitter` is between 0 and 0.1.
Duration next_wait(const PostingHistory& history, const Intervals& intervals, double jitter,
                   Time now);

double entries_per_day(const PostingHistory& history, Time now);

// For operators: "it usually posts on Tuesdays at 09:00 UTC".
std::string describe_habit(const PostingHistory& history, Time now);

}  // namespace serene
