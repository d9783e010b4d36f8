#include <tuple>
#include <utility>

#include "tests/audit/checks.hpp"

// Every entry that the bot was shown reaches the consumer. That it looks often enough is for
// check_progress to show.
namespace audit {
namespace {

using Version = std::tuple<std::string, std::string, std::string>;  // feed, id and title

// Checks that repeats are recognisable, and gives what was delivered.
std::set<Version> check_repeats(const Evidence& evidence, Findings& findings) {
  std::map<std::pair<std::string, std::string>, std::string> keys;
  std::map<std::pair<std::string, std::string>, std::string> ids;
  std::map<Version, std::string> revisions;
  std::set<Version> delivered;
  for (const auto& event : evidence.log.deliveries) {
    if (event.type != "entry") continue;
    const auto& feed = event.feed_url;
    const Version version{feed, event.id, event.title};
    findings.count(delivered.insert(version).second ? "entries delivered" : "entries repeated");
    if (keys.try_emplace({feed, event.id}, event.key).first->second != event.key ||
        revisions.try_emplace(version, event.revision).first->second != event.revision) {
      findings.broken("delivery", event.at, feed,
                      fmt::format("{:?} was repeated with another key or revision", event.id));
    }
    if (ids.try_emplace({feed, event.key}, event.id).first->second != event.id) {
      findings.broken("delivery", event.at, feed,
                      fmt::format("{:?} has the key of another entry", event.id));
    }
  }
  return delivered;
}

bool is_binding(const Evidence& evidence, const Visit& visit) {
  if (visit.purpose != Purpose::poll && visit.purpose != Purpose::first_add) return false;
  if (evidence.may_be_forgotten(visit)) return false;
  auto settled = visit.last().end + evidence.setup.copy_lag;
  // A first add counts once its subscription has been acknowledged.
  for (const auto& call : evidence.log.calls) {
    if (call.name != "subscribe" || call.url != visit.subject || !call.error.empty()) continue;
    if (call.at <= visit.last().end) settled = std::max(settled, call.end + 0.001);
  }
  return settled < evidence.log.end->at &&
         evidence.subscribed(visit.subject, settled) == Subscribed::yes;
}

void check_owed(const Evidence& evidence, const std::vector<const Visit*>& visits,
                std::set<Version>& delivered, Findings& findings) {
  // A 304 shows that the bot kept an answer's ETag, so it has no excuse for losing the entries.
  std::map<std::string, const Feed*> by_etag;
  for (const Visit* visit : visits) {
    const auto& answer = visit->last();
    const Feed* feed = answer.feed ? &*answer.feed : nullptr;
    if (const auto etag = header(answer.response_headers, "etag"); answer.feed && !etag.empty()) {
      by_etag[etag] = feed;
    }
    if (answer.status == 304) {
      feed = std::exchange(by_etag[header(answer.headers, "if-none-match")], nullptr);
    }
    if (feed == nullptr || !is_binding(evidence, *visit)) continue;
    for (const auto& entry : feed->entries) {
      if (delivered.insert({visit->subject, entry.id, entry.title}).second) {
        findings.broken("delivery", answer,
                        fmt::format("{:?}, {:?}, was never delivered", entry.id, entry.title));
      }
    }
  }
}

}  // namespace

void check_delivery(const Evidence& evidence, Findings& findings) {
  auto delivered = check_repeats(evidence, findings);
  auto invented = delivered;
  for (const auto& [feed, visits] : evidence.feed_visits) {
    if (evidence.log.end) check_owed(evidence, visits, delivered, findings);
    for (const Visit* visit : visits) {
      for (const Request* hop : visit->hops) {
        if (!hop->feed) continue;
        for (const auto& entry : hop->feed->entries) invented.erase({feed, entry.id, entry.title});
      }
    }
  }
  for (const auto& [feed, id, title] : invented) {
    findings.broken("delivery", 0, feed, fmt::format("{:?}, {:?}, was never listed", id, title));
  }
}

}  // namespace audit
