#pragma once

#include "model/posting_history.hpp"
#include "polling/beat.hpp"

#include <optional>
#include <vector>

// The polling rule (R9): how often a feed posts, when in the week, and how soon after its last
// entry decide its next poll.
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

double entries_per_day(const PostingHistory& history, Time now);

// Both lengths are between `shortest` and `longest`.
struct Wait {
  Duration planned;
  Duration jittered;
  double entries_per_day = 0;  // as forecast for this wait
};

Wait next_wait(const PostingHistory& history, const Intervals& intervals, const Beat& beat,
               Time now);

}  // namespace serene
