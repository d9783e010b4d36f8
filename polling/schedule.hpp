#pragma once

#include "model/settings.hpp"
#include "model/subscription.hpp"
#include "polling/forecast.hpp"
#include "storage/records.hpp"
#include "util/url.hpp"

// When a feed is polled next (P9, P10, R9, R10).
namespace serene {

constexpr std::size_t polls_remembered = 8;  // in a feed's `recent`

// The operator's intervals, as the feed's own settings change them.
Intervals intervals_for(const Subscription& subscription, const FetchSettings& settings);

// The weight of a poll's Demand.
double weight_of(double entries_per_day, Priority priority);

// Between 0 and 0.1. It differs by feed and by time, yet a replay gives the same.
double jitter_for(std::string_view feed_url, Time now);

// What a schedule depends on, besides the feed's record.
struct Planning {
  Planning(const Url& url, const Subscription& subscription, const FetchSettings& settings,
           Time polled_at)
      : intervals{intervals_for(subscription, settings)},
        priority{subscription.priority},
        jitter{jitter_for(url.text(), polled_at)},
        beat{url.host()},
        now{polled_at} {}

  Intervals intervals;
  Priority priority;
  double jitter;
  Beat beat;
  Time now;
};

// The latest wait before jitter, within today's bounds.
Duration normal_interval(const FeedRecord& feed, const Intervals& intervals);

// These set the next poll's time, reason and weight.
void schedule_after_success(FeedRecord& feed, const Planning& planning);
// `feed.failures` and `feed.last_error` already tell of this one.
void schedule_after_failure(FeedRecord& feed, const Planning& planning,
                            std::optional<Duration> retry_after);

// For operators.
std::string explain_next_poll(const FeedRecord& feed, const Intervals& intervals, Time now);

}  // namespace serene
