#pragma once

#include "messages/requests.hpp"

namespace serene {

// From what the application asks for to the subscription that is stored, with its secrets sealed.
// These throw Failure.

// A new subscription, under the name that it will have.
FeedSubscription requested_subscription(const Settings& settings, const Url& url,
                                        const SubscriptionEdit& edit);

// `before` with a change to its credentials or secret URL, if the edit has one.
std::string resealed(const Settings& settings, const Subscription& before,
                     const SubscriptionEdit& edit);

// For subscribing again. Credentials that have since been replaced open the feed to nobody.
std::string merged_secret(const Settings& settings, const Subscription& stored,
                          const Subscription& asked);

}  // namespace serene
