#include <algorithm>
#include <array>
#include <utility>

#include "tests/audit/checks.hpp"

namespace audit {
namespace {

constexpr std::size_t most_bytes = 1'000'000;
constexpr std::array<Seconds, 3> retry_waits{30, 60, 120};
constexpr double about = 0.9;  // how much of a wait is still "about" that long

// What the bot may believe about a page.
struct Belief {
  std::size_t failures = 0;
  Seconds not_before = 0;
  std::string promise;  // that forbids an earlier request
  Seconds since = 0;    // the start of the visit that gave rise to it
};

bool is_temporary(int status) {
  return status == 0 || status == 408 || status == 425 || status == 429 || status >= 500;
}

Belief after(const Belief& before, const Visit& visit) {
  const auto& answer = visit.last();
  if (!is_temporary(answer.status)) {
    return {0, answer.end + 30 * day, answer.status / 100 == 2 ? "P4" : "P6", visit.at()};
  }
  const bool throttled = answer.status == 429 || answer.status == 503;
  const char* promise = throttled ? "P8" : "P7";
  const auto step = before.failures % (retry_waits.size() + 1);
  Seconds wait = hour;
  if (step < retry_waits.size()) {
    wait = about * retry_waits.at(step);
  } else if (throttled) {
    wait = std::clamp(retry_after(answer).value_or(7 * day), hour, 7 * day);
  }
  return {before.failures + 1, answer.end + wait, promise, visit.at()};
}

void check_wait(const Evidence& evidence, const Visit& visit, std::vector<Belief>& beliefs,
                Findings& findings) {
  if (beliefs.empty()) beliefs.emplace_back();
  const Belief mildest = *std::ranges::min_element(beliefs, {}, &Belief::not_before);
  std::erase_if(beliefs, [&](const Belief& belief) {
    return visit.at() + evidence.setup.tolerance < belief.not_before &&
           belief.since <= visit.decided();
  });
  if (beliefs.empty()) {
    findings.broken(mildest.promise, *visit.hops.front(),
                    fmt::format("asked for again {:.3f} s too soon, after {} temporary errors",
                                mildest.not_before - visit.at(), mildest.failures));
    beliefs.push_back(mildest);
  }
  if (!visit.concluded()) return;
  auto next = evidence.may_be_forgotten(visit) ? beliefs : std::vector<Belief>{};
  for (const auto& belief : beliefs) next.push_back(after(belief, visit));
  beliefs = std::move(next);
}

}  // namespace

void check_pages(const Evidence& evidence, Findings& findings) {
  std::set<std::string> without_image;
  std::map<std::string, std::vector<Belief>> beliefs;
  std::map<std::string, Seconds> last_asked;
  for (const auto& visit : evidence.visits) {
    const auto& answer = visit.last();
    if (answer.feed) {
      for (const auto& entry : answer.feed->entries) {
        if (!entry.has_image) without_image.insert(without_fragment(entry.link));
      }
    }
    if (visit.purpose != Purpose::page) continue;
    if (!without_image.contains(visit.subject)) {
      findings.broken("P4", *visit.hops.front(), "the entry has an image");
    }
    if (answer.bytes > most_bytes + evidence.setup.buffered) {
      findings.broken("P4", answer, fmt::format("{} bytes were read", answer.bytes));
    }
    const auto asked_before = std::exchange(last_asked[visit.subject], visit.at());
    if (asked_before > 0 && evidence.had_setback(visit.subject, {asked_before, visit.at()})) {
      const auto forbids = [&](const Belief& belief) { return visit.at() < belief.not_before; };
      if (std::ranges::all_of(beliefs[visit.subject], forbids))
        findings.excuse("its shard was given up", *visit.hops.front());
      beliefs[visit.subject].emplace_back();
    }
    check_wait(evidence, visit, beliefs[visit.subject], findings);
  }
}

}  // namespace audit
