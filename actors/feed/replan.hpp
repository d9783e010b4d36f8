#pragma once

#include "model/settings.hpp"
#include "storage/store.hpp"
#include "util/url.hpp"

namespace serene {

// Moves a feed's next poll to where its settings now put it. A backoff stays as it is.
Result<bool> apply_settings(Store& store, const Url& url, const FetchSettings& settings, Time now);

}  // namespace serene
