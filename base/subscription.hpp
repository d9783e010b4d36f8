#pragma once

#include <optional>

#include "base/enum_names.hpp"
#include "base/error.hpp"
#include "base/settings.hpp"

namespace serene {

// Stored by number: append only.
enum class Priority : std::uint8_t { low, normal, high };

constexpr auto names_of(Priority /*priority*/) {
  return named("low", "normal", "high");
}

// What the application has asked of one feed, apart from all that polling learns. It is kept in
// etcd and in the store, and so survives a failover.
struct Subscription {
  std::optional<Duration> min_interval;
  std::optional<Duration> max_interval;
  Priority priority = Priority::normal;
  SERENE_RECORD(min_interval, max_interval, priority)
};

// A change to some of a subscription's settings. An outer optional is empty for a setting that
// stays as it is, and an inner one for a setting that is cleared.
struct SubscriptionEdit {
  std::optional<std::optional<Duration>> min_interval;
  std::optional<std::optional<Duration>> max_interval;
  std::optional<std::optional<Priority>> priority;
  SERENE_FIELDS(min_interval, max_interval, priority)
};

// Fails with usage if the operator's settings do not allow the edit.
Result<Nothing> check_edit(const SubscriptionEdit& edit, const FetchSettings& settings);

Subscription edited(Subscription subscription, const SubscriptionEdit& edit);

}  // namespace serene
