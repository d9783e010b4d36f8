#pragma once

#include "model/settings.hpp"
#include "polling/schedule.hpp"
#include "storage/store.hpp"
#include "util/url.hpp"

namespace serene {

// Moves a feed's next poll to where its settings now put it. A backoff stays as it is, unless
// the feed has a new secret.
Result<bool> apply_settings(Store& store, const Url& url, const FetchSettings& settings,
                            bool has_new_secret, Time now);

// Brings the next poll forward. If it is coalesced, each refresh that has found nothing makes the
// next wait longer, as pushes do.
void note_refresh(FeedRecord& feed, const Intervals& intervals, bool coalesced, Time now);

// Turns the feed to the `fetch_url` of its subscription, if that has changed.
void follow_fetch_url(FeedRecord& feed, const Url& url, const Subscription& subscription, Time now);

}  // namespace serene
