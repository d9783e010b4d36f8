#pragma once

#include "base/settings.hpp"
#include "base/url.hpp"
#include "storage/store.hpp"

namespace serene {

// Moves a feed's next poll to where its settings now put it. A backoff stays as it is.
Result<bool> apply_settings(Store& store, const Url& url, const FetchSettings& settings, Time now);

}  // namespace serene
