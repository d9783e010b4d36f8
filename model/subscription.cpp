#include "model/subscription.hpp"

#include <fmt/core.h>

namespace serene {

Result<Nothing> check_edit(const SubscriptionEdit& edit, const FetchSettings& settings) {
  const auto least = edit.min_interval.value_or(std::nullopt);
  const auto most = edit.max_interval.value_or(std::nullopt);
  const auto floor = std::min(settings.shortest_interval, settings.min_interval);
  for (const auto& [name, interval] : {std::pair{"min_interval", least}, {"max_interval", most}}) {
    if (interval.value_or(floor) >= floor) continue;
    return fail(ErrorCode::usage,
                fmt::format("{} must be at least {}; see [fetch] shortest_interval", name,
                            describe(floor)));
  }
  if (least && most && *least > *most) {
    return fail(ErrorCode::usage,
                fmt::format("min_interval ({}) must not be longer than max_interval ({})",
                            describe(*least), describe(*most)));
  }
  return Nothing{};
}

Subscription edited(Subscription subscription, const SubscriptionEdit& edit) {
  auto& least = subscription.min_interval;
  auto& most = subscription.max_interval;
  least = edit.min_interval.value_or(least);
  most = edit.max_interval.value_or(most);
  // The bound that was given moves the other.
  if (least && most && *least > *most) least = most = edit.min_interval ? least : most;
  if (edit.priority) subscription.priority = edit.priority->value_or(Priority::normal);
  if (edit.fetch_url) subscription.fetch_url = *edit.fetch_url ? (*edit.fetch_url)->text() : "";
  return subscription;
}

Subscription shared(Subscription stored, const Subscription& asked) {
  if (!stored.is_mirrored()) stored.mirrored_by = asked.mirrored_by;
  if (!stored.mirror_only || asked.mirror_only) return stored;
  auto both = asked;
  if (both.fetch_url.empty()) both.fetch_url = stored.fetch_url;
  both.mirrored_by = stored.mirrored_by;
  return both;
}

}  // namespace serene
