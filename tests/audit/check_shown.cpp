#include <fmt/format.h>
#include <algorithm>
#include <tuple>

#include "tests/audit/checks.hpp"

// What anyone was shown outlives its node. No fault excuses its loss: it may only come late, while
// the bot says that its shard is given up.
namespace audit {
namespace {

using Version = std::tuple<std::string, std::string, std::string>;  // feed, id and title

void check_listings(const Evidence& evidence, Findings& findings) {
  std::map<Version, Seconds> delivered;
  for (const auto& event : evidence.log.deliveries)
    delivered.try_emplace({event.feed_url, event.id, event.title}, event.at);
  std::set<Version> judged;
  for (const auto& [at, feed, id, title] : evidence.log.listings) {
    if (!judged.emplace(feed, id, title).second || is_waived(evidence, feed, id, title, at))
      continue;
    findings.count("entries listed");
    const auto& reads = evidence.log.reads;
    const auto caught_up = std::find_if(std::ranges::upper_bound(reads, at, {}, &Read::at),
                                        reads.end(), [&](const Read& read) {
                                          return read.complete && read.events == 0 &&
                                                 !evidence.was_given_up(feed, {read.at, read.end});
                                        });
    const auto came = delivered.find({feed, id, title});
    if (came != delivered.end() && (caught_up == reads.end() || came->second <= caught_up->end))
      continue;
    findings.broken("shown", at, feed,
                    fmt::format("{:?} was listed, and then missing from the events", title));
  }
}

// Repeats are allowed, but the consumer must not be left with an older edit than it has seen.
void check_last_words(const Evidence& evidence, const std::string& feed, Findings& findings) {
  std::map<std::pair<std::string, std::string>, Seconds> first_served;  // by id and title
  std::map<std::string, Seconds> delisted;                              // by id
  for (const Visit* visit : evidence.visits_of(feed)) {
    // A hop that was made again may have been kept the first time, by a copy that returns.
    for (const Request* hop : visit->hops) {
      if (!hop->feed) continue;
      for (auto& [id, at] : delisted) at = std::min(at, hop->at);
      for (const auto& entry : hop->feed->entries) {
        first_served.try_emplace({entry.id, entry.title}, hop->at);
        delisted[entry.id] = INFINITY;
      }
    }
  }
  std::map<std::string, Seconds> newest;
  std::map<std::string, const Delivery*> last;
  std::set<std::tuple<std::string, Seconds>> events;
  const bool may_lack_later = !evidence.setbacks(feed).empty();
  for (const auto& event : evidence.log.deliveries) {
    if (event.type != "entry" || event.feed_url != feed) continue;
    const auto served = first_served[{event.id, event.title}];
    // Of two readers that are given the same events, the slower may get fewer.
    const bool is_repeat = !events.emplace(event.title, event.logged).second;
    if (is_repeat && served < newest[event.id]) continue;
    newest[event.id] = std::max(newest[event.id], served);
    last[event.id] = &event;
  }
  for (const auto& [id, event] : last) {
    const auto served = first_served[{id, event->title}];
    // The later edit of an entry that is no longer listed may have been trimmed from the log.
    if (may_lack_later && delisted[id] < event->at) continue;
    if (served < newest[id] && evidence.stayed_subscribed(feed, served, INFINITY)) {
      findings.broken("shown", event->at, feed,
                      fmt::format("the consumer is left with the earlier {:?}", event->title));
    }
  }
}

}  // namespace

void check_shown(const Evidence& evidence, Findings& findings) {
  if (!evidence.log.end) return;
  check_listings(evidence, findings);
  for (const auto& [feed, visits] : evidence.feed_visits)
    check_last_words(evidence, feed, findings);
}

}  // namespace audit
