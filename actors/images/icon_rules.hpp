#pragma once

#include <string>
#include <vector>

#include "actors/host/outcome.hpp"
#include "storage/store.hpp"
#include "util/url.hpp"

// Where a feed's icon is looked for, and how long an answer holds (P5, R14).
namespace serene {

std::vector<std::string> icon_candidates(const FeedRecord& feed, const Url& fetch_url);

// Whether the URL may hold a private feed's key: it is not one of the paths that we chose.
bool is_concealed(const Url& feed, const Url& icon);

// What views and events may say of a feed's icon URL, or of "" if it has none.
std::string shown_icon_url(const Url& feed, const std::string& icon_url);

// Starts a search for the feed's icon, unless one with these candidates is under way or done.
void search_for_icon(Change& change, const Store& store, const std::string& feed_url,
                     std::vector<std::string> candidates, bool first, Time now);

ScheduledJob job_for(const IconSearch& search, Shard shard, const std::string& feed_url);

IconRecord after_check(IconRecord record, const Outcome& outcome, Time now, Time wall_clock);

IconVerdict verdict_of(const IconRecord& record);

// How long an icon is kept after its last check.
constexpr Duration icon_memory = 60 * one_day;

}  // namespace serene
