#pragma once

#include <optional>

#include "base/settings.hpp"
#include "storage/records.hpp"

// When a feed is polled next (P9, P10, R9, R10).
namespace serene {

struct NextPoll {
  Time at;
  Reason reason;
};

// Between 0 and 0.1. It differs by feed and by time, yet a replay gives the same.
double jitter_for(std::string_view feed_url, Time now);

// The feed's own pace after a poll that found `added` new entries among `listed`.
Duration next_rhythm(Duration rhythm, std::size_t added, std::size_t listed,
                     const FetchSettings& settings);

// The rhythm, lengthened by what the publisher asks for, before jitter.
Duration normal_interval(const FeedRecord& feed, const FetchSettings& settings);

NextPoll after_success(const FeedRecord& feed, const FetchSettings& settings, double jitter,
                       Time now);

// `feed.failures` already counts this one.
NextPoll after_failure(const FeedRecord& feed, const FetchSettings& settings,
                       std::optional<Duration> retry_after, double jitter, Time now);

// For operators.
std::string explain_next_poll(const FeedRecord& feed, const FetchSettings& settings);

}  // namespace serene
