#include "tests/audit/pushes.hpp"

#include <algorithm>
#include <cmath>

namespace audit {
namespace {

constexpr Seconds first_spacing = 30;
constexpr int most_doublings = 20;  // by then the spacing is past any interval
constexpr int retries = 2;
constexpr Seconds first_retry = 0.9 * first_spacing;  // with room for jitter
constexpr Seconds second_retry = minute;

}  // namespace

bool Pushes::explain(const Visit& poll) const {
  return !after_push_or_retry(poll).empty();
}

void Pushes::note_success(const Visit& poll, bool asked_for, bool kept) {
  if (evidence_.setup.websub_callback.empty()) return;
  auto next = after_push_or_retry(poll, asked_for);
  // A poll that nothing explains is reported elsewhere, and counts here as a scheduled one.
  if (asked_for || next.empty() || waited(poll, min_interval(poll))) {
    const bool calm =
        std::ranges::none_of(evidence_.calls_about(poll.subject), [&](const Call* call) {
          return call->name == "push" && call->error.empty() && last_poll_ < call->at &&
                 call->end < poll.at();
        });
    for (auto reading : readings_) {
      if (calm || finds_news(poll, seen_)) reading.empty_polls = 0;
      if (!asked_for) reading.retries_left = 0;
      next.insert(reading);
    }
  }
  Entries listed;
  if (const auto& feed = poll.last().feed) {
    for (const auto& entry : feed->entries) listed.emplace(entry.id, entry.title);
  }
  perhaps_seen_.insert(listed.begin(), listed.end());
  if (!kept) return readings_.merge(next);
  readings_ = std::move(next);
  poll_before_last_ = std::max(std::exchange(last_poll_, poll.at()), last_before_setback_);
  seen_.merge(listed);
}

void Pushes::start_anew() {
  readings_.insert(Reading{});
  seen_.clear();
}

void Pushes::go_back() {
  start_anew();
  last_before_setback_ = std::max(last_before_setback_, std::exchange(last_poll_, 0));
  poll_before_last_ = 0;
}

// A refresh brings forward the poll that a push has earned.
std::set<Pushes::Reading> Pushes::after_push_or_retry(const Visit& poll, bool asked_for) const {
  std::set<Reading> next;
  if (evidence_.setup.websub_callback.empty()) return next;
  const bool may_be_news = finds_news(poll, seen_);
  const bool may_be_empty = !finds_news(poll, perhaps_seen_);
  for (const auto& reading : readings_) {
    const auto [empty_polls, retries_left, next_call] = reading;
    if (const auto push = next_push(poll, reading);
        push && (asked_for || waited(poll, first_spacing * std::pow(2, empty_polls)))) {
      // A push that was held up may be passed to the feed's node again, when its poll is queued.
      const auto& call = *evidence_.calls_about(poll.subject)[*push];
      const auto unused = *push + (call.end > std::min(call.at, poll.decided()) + 1 ? 0 : 1);
      if (may_be_news) next.insert({0, 0, unused});
      if (may_be_empty) next.insert({std::min(empty_polls + 1, most_doublings), retries, unused});
    }
    if (retries_left > 0 && waited(poll, retries_left == retries ? first_retry : second_retry)) {
      if (may_be_news) next.insert({0, 0, next_call});
      if (may_be_empty) next.insert({empty_polls, retries_left - 1, next_call});
    }
  }
  return next;
}

// A push earns one poll. That may be the second after it, since the first may have been queued.
std::optional<std::size_t> Pushes::next_push(const Visit& poll, const Reading& reading) const {
  const auto& calls = evidence_.calls_about(poll.subject);
  for (auto index = reading.next_call; index < calls.size(); ++index) {
    const auto& call = *calls[index];
    if (call.at > poll.at()) break;
    if (call.name == "push" && may_have_worked(call) && at_work_until(call) >= poll_before_last_) {
      return index;
    }
  }
  return std::nullopt;
}

bool Pushes::finds_news(const Visit& poll, const Entries& known) {
  const auto& feed = poll.last().feed;
  return feed && std::ranges::any_of(feed->entries, [&](const Entry& entry) {
           return !known.contains({entry.id, entry.title});
         });
}

Seconds Pushes::min_interval(const Visit& poll) const {
  return evidence_.min_interval(poll.subject, {last_poll_, poll.at()});
}

bool Pushes::waited(const Visit& poll, Seconds wait) const {
  return poll.at() + evidence_.setup.tolerance >= last_poll_ + std::min(wait, min_interval(poll));
}

}  // namespace audit
