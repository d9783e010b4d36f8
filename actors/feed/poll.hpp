#pragma once

#include <optional>

#include "actors/host/outcome.hpp"
#include "model/settings.hpp"
#include "polling/schedule.hpp"
#include "sandbox/documents.hpp"
#include "storage/store.hpp"

// From the outcome of a feed's fetch to the one write that records it.
namespace serene {

// Whether the response has a document that `known` does not describe yet, or why the fetch failed.
Result<bool> has_new_document(const Outcome& outcome, const FeedRecord& known, Time now,
                              Time wall_clock);

struct NewDocument {
  FeedSummary summary;
  std::uint64_t body_hash = 0;
  std::vector<std::optional<Time>> new_dates;
  std::size_t announced = 0;  // new or updated
  bool entries_left_out = false;
  bool is_contradicted = false;  // by an entry that stays as it is stored
};

// What a response held: a new document, or nothing if the feed is unchanged.
using Reading = Result<std::optional<NewDocument>>;

struct Poll {
  const Store& store;
  const Settings& settings;
  const Url& url;
  const Outcome& outcome;
  const Reading& reading;
  bool first_add = false;
  Time now;
  Time wall_clock;
  const std::string& node_name;
};

// Adds the validators and the next job to the write that marks the entries as seen (R7).
void conclude(const Poll& poll, const FeedRecord& before, Change& change);

// P9 for a poll whose feed was unsubscribed meanwhile, from the record that it had. Gives nothing
// unless the publisher failed.
std::optional<OutstandingWait> wait_after(const Outcome& outcome, FeedRecord feed,
                                          const Planning& planning, Time wall_clock);

// For a private feed whose credentials the node cannot open. It has not failed either.
FeedRecord after_lack_of_key(FeedRecord feed, Error error, Time now);

// For a response that the node had no memory for. The feed says so, but has not failed (R3).
FeedRecord after_lack_of_memory(FeedRecord feed, Error error, Time now);

}  // namespace serene
