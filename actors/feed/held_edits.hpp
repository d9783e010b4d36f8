#pragma once

#include "storage/store.hpp"
#include "util/url.hpp"

// Edits that were stored without an event, because their entries kept changing.
namespace serene {

constexpr std::string_view settled_edit = "it has stopped changing since its last event";

// Logs an `updated` with the entry as it is stored.
void announce_stored(Change& change, const Store& store, const Url& url, const std::string& key,
                     Time now);

// For a poll that found the feed unchanged, and that `feed.polls` counts already.
void announce_settled_edits(Change& change, const Store& store, const Url& url, FeedRecord& feed,
                            Time now);

}  // namespace serene
