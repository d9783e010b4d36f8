#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "tests/audit/checks.hpp"

// Every entry that the bot was shown reaches the consumer, and from a node that is ready it does so
// when the consumer asks. That the bot looks often enough is for check_progress to show.
namespace audit {
namespace {

using Version = std::tuple<std::string, std::string, std::string>;  // feed, id and title
using Delivered = std::map<Version, Seconds>;                       // when each first came

// Checks that repeats are recognisable, and gives what was delivered.
Delivered check_repeats(const Evidence& evidence, Findings& findings) {
  std::map<std::pair<std::string, std::string>, std::string> keys;
  std::map<std::pair<std::string, std::string>, std::string> ids;
  std::map<Version, std::string> revisions;
  Delivered delivered;
  for (const auto& event : evidence.log.deliveries) {
    if (event.type != "entry") continue;
    const auto& feed = event.feed_url;
    const Version version{feed, event.id, event.title};
    findings.count(delivered.emplace(version, event.at).second ? "entries delivered"
                                                               : "entries repeated");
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

// When the bot must have stored the answer, if it must.
std::optional<Seconds> stored_by(const Evidence& evidence, const Visit& visit) {
  if (visit.purpose != Purpose::poll && visit.purpose != Purpose::first_add) return std::nullopt;
  if (evidence.may_be_forgotten(visit)) return std::nullopt;
  auto settled = evidence.taken_in_at(visit) + evidence.setup.copy_lag;
  // A first add counts once its subscription has been acknowledged.
  for (const auto& call : evidence.log.calls) {
    if (call.name != "subscribe" || call.url != visit.subject || !call.error.empty()) continue;
    if (call.at <= visit.last().end) settled = std::max(settled, call.end + 0.001);
  }
  const bool binding = settled < evidence.log.end->at &&
                       evidence.subscribed(visit.subject, settled) == Subscribed::yes;
  return binding ? std::optional{settled} : std::nullopt;
}

// When a handover that is under way in the period shows. None ends while either node lacks etcd.
Period span_of_handover(const Evidence& evidence, const Hosts& hosts, const Period& period) {
  const auto noticing = evidence.setup.noticing;
  Period span{period.from - noticing, period.to + noticing};
  for (const auto& fault : evidence.log.faults) {
    if (fault.kind != "etcd" || !span.meets({fault.at, fault.at})) continue;
    const Period longer{span.from, std::max(span.to, fault.until + noticing)};
    if (fault.node.empty() || evidence.nodes.had(fault.node, hosts, longer)) span = longer;
  }
  return span;
}

// The reads that gave nothing, though the feed's node had no excuse. A full log is none, since only
// reading can empty it.
std::vector<const Read*> empty_reads(const Evidence& evidence, const std::string& feed) {
  const Hosts home{split_url(feed).host};
  // These excuse only a read that says that it is incomplete.
  auto excuses = evidence.disturbed(home);
  for (const auto& [node, statements] : evidence.nodes.statements()) {
    for (const auto& each : statements) {
      if (!each.unready() || each.log_full() || !each.covers(home)) continue;
      excuses.push_back({each.period.from, each.period.to + evidence.setup.noticing});
    }
  }
  std::vector<const Read*> reads;
  for (const auto& read : evidence.log.reads) {
    const Period period{read.at, read.end};
    if (read.events > 0 || evidence.was_given_up(feed, period)) continue;
    const auto met = [&](const Fault& fault) {
      return fault.touches(read.node) && evidence.until_recovered(fault).meets(period);
    };
    const auto around = span_of_handover(evidence, home, period);
    if (read.complete ||
        (!meets_any(period, excuses) && evidence.nodes.stayed(*home.begin(), around) &&
         std::ranges::none_of(evidence.log.faults, met)))
      reads.push_back(&read);
  }
  return reads;
}

void check_owed(const Evidence& evidence, const std::string& url, const Delivered& delivered,
                Findings& findings) {
  const auto reads = empty_reads(evidence, url);
  std::set<Version> judged;
  // A 304 shows that the bot kept an answer's ETag, so it has no excuse for losing the entries.
  std::map<std::string, const Feed*> by_etag;
  for (const Visit* visit : evidence.visits_of(url)) {
    const auto& answer = visit->last();
    const Feed* feed = answer.feed ? &*answer.feed : nullptr;
    if (const auto etag = header(answer.response_headers, "etag"); answer.feed && !etag.empty()) {
      by_etag[etag] = feed;
    }
    if (const auto sent = header(answer.headers, "if-none-match");
        answer.status == 304 &&
        std::ranges::count(evidence.calls_about(url), sent, &Call::etag) == 0) {
      feed = std::exchange(by_etag[sent], nullptr);
    }
    const auto stored = feed == nullptr ? std::nullopt : stored_by(evidence, *visit);
    if (!stored) continue;
    const auto next_read = std::ranges::upper_bound(reads, *stored, {}, &Read::at);
    const Seconds deadline = next_read == reads.end() ? INFINITY : (*next_read)->end;
    for (const auto& entry : feed->entries) {
      const Version version{url, entry.id, entry.title};
      if (!judged.insert(version).second ||
          is_waived(evidence, url, entry.id, entry.title, answer.end))
        continue;
      if (const auto came = delivered.find(version); came == delivered.end()) {
        findings.broken("delivery", answer,
                        fmt::format("{:?}, {:?}, was never delivered", entry.id, entry.title));
      } else if (came->second > deadline) {
        findings.broken("readiness", deadline, url,
                        fmt::format("a read gave nothing, though {:?} was stored by {:.3f}",
                                    entry.id, *stored));
      }
    }
  }
}

// What a poll surely stored comes before all that the bot was first shown later.
// An import speaks only for the first document that the bot keeps, and not for later edits.
bool was_in_first_document(const Evidence& evidence, const Call& import, const std::string& id,
                           const std::string& title) {
  const auto is_it = [&](const Entry& entry) { return entry.id == id && entry.title == title; };
  for (const Visit* visit : evidence.visits_of(import.url)) {
    const auto& answer = visit->last();
    if (answer.end < import.at || !answer.feed) continue;
    if (std::ranges::any_of(answer.feed->entries, is_it)) return true;
    if (visit->at() > at_work_until(import) && stored_by(evidence, *visit) &&
        !evidence.had_setback(import.url, {answer.end, INFINITY}))
      break;
  }
  return false;
}

// What an absent copy has comes after what was logged meanwhile.
void check_order(const Evidence& evidence, const std::string& url, Findings& findings) {
  std::map<Version, const Delivery*> places;  // the log's deliveries are in order
  for (const auto& event : evidence.log.deliveries) {
    if (event.type == "entry" && event.feed_url == url)
      places.try_emplace({url, event.id, event.title}, &event);
  }
  std::set<Version> shown;
  std::pair<const Delivery*, Seconds> last;  // of those stored so far, and when it was stored
  for (const Visit* visit : evidence.visits_of(url)) {
    const auto& answer = visit->last();
    if (!answer.feed) continue;
    const bool stored = stored_by(evidence, *visit).has_value();
    const auto [earlier, stored_at] = last;
    for (const auto& entry : answer.feed->entries) {
      const auto place = places.find({url, entry.id, entry.title});
      if (place == places.end() || is_waived(evidence, url, entry.id, entry.title, answer.end))
        continue;
      if (stored && std::less{}(last.first, place->second)) last = {place->second, answer.end};
      if (!shown.insert(place->first).second || !std::less{}(place->second, earlier) ||
          evidence.had_setback(url, {stored_at, earlier->at}))
        continue;
      findings.broken("order", answer,
                      fmt::format("{:?} was delivered before an earlier entry", entry.title));
    }
  }
}

}  // namespace

bool is_waived(const Evidence& evidence, const std::string& feed, const std::string& id,
               const std::string& title, Seconds at) {
  if (evidence.setup.private_feeds.contains(feed) &&
      evidence.called("unsubscribe", feed, at, INFINITY))
    return true;
  return std::ranges::any_of(evidence.calls_about(feed), [&](const Call* call) {
    return call->at <= at && may_have_worked(*call) &&
           std::ranges::count(call->known_ids, id) > 0 &&
           was_in_first_document(evidence, *call, id, title);
  });
}

void check_delivery(const Evidence& evidence, Findings& findings) {
  const auto delivered = check_repeats(evidence, findings);
  auto invented = delivered;
  for (const auto& [feed, visits] : evidence.feed_visits) {
    if (evidence.log.end) {
      check_owed(evidence, feed, delivered, findings);
      check_order(evidence, feed, findings);
    }
    for (const Visit* visit : visits) {
      for (const Request* hop : visit->hops) {
        if (!hop->feed) continue;
        for (const auto& entry : hop->feed->entries) invented.erase({feed, entry.id, entry.title});
      }
    }
  }
  for (const auto& [version, at] : invented) {
    const auto& [feed, id, title] = version;
    findings.broken("delivery", 0, feed, fmt::format("{:?}, {:?}, was never listed", id, title));
  }
}

}  // namespace audit
