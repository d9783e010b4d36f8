#pragma once

#include "messages/commands/feeds.hpp"
#include "model/settings.hpp"

namespace serene {

// A publisher may repeat a private feed's key anywhere, in a form that we cannot know. So of the
// URLs that it wrote only origins are shown, and of its headers only a date. The title and
// description stay, since people know a feed by them, less any word with a part of the secret.
void conceal(view::Feed& feed, const Subscription& subscription, const Settings& settings);

}  // namespace serene
