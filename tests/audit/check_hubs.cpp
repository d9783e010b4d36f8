#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/audit/checks.hpp"

// A request to a WebSub hub must start or end a lease that one of the feeds calls for (P2).
namespace audit {
namespace {

constexpr Seconds queueing = 10 * minute;
constexpr Seconds leaving = day;  // for a few tries, with a host's pauses between them
constexpr Seconds longest_lease = 30 * day;
constexpr std::size_t token_digits = 32;  // 128 bits, which nobody can guess

using Lease = std::pair<std::string, std::string>;  // hub and topic

// For how long a feed's latest answer named a lease.
struct Naming {
  std::string feed;
  Period period;
};

class Hubs {
 public:
  explicit Hubs(const Evidence& evidence) : evidence_{evidence} {
    for (const auto& [feed, visits] : evidence.feed_visits) follow(feed, visits);
  }

  // "" if there is none.
  std::string fault_in(const Visit& visit) const {
    if (evidence_.setup.websub_callback.empty()) return "a form was posted, though WebSub is off";
    auto form = read_form(visit.hops.front()->form);
    const auto mode = form["hub.mode"];
    if (mode != "subscribe" && mode != "unsubscribe") return fmt::format("hub.mode is {:?}", mode);
    if (!is_own_callback(form["hub.callback"])) {
      return fmt::format("{:?} is no long token under the callback URL", form["hub.callback"]);
    }
    const auto namings = namings_.find({visit.subject, form["hub.topic"]});
    const auto calls_for_it = [&](const Naming& naming) {
      if (naming.period.from > visit.at() + evidence_.setup.tolerance) return false;
      if (visit.first_held > 0) return true;
      return mode == "subscribe" ? is_wanted(naming, visit.at()) : has_ended(naming, visit);
    };
    if (namings != namings_.end() && std::ranges::any_of(namings->second, calls_for_it)) return {};
    return fmt::format("no feed gave cause to {} for {:?} at this hub", mode, form["hub.topic"]);
  }

 private:
  void follow(const std::string& feed, const std::vector<const Visit*>& visits) {
    std::map<Lease, Seconds> open;  // since when each is named
    const Feed* document = nullptr;
    for (const Visit* visit : visits) {
      if (!evidence_.may_be_poll(*visit)) continue;
      const auto& answer = visit->last();
      if (answer.feed) document = &*answer.feed;
      if (!succeeded(*visit) || document == nullptr) continue;
      const auto named = leases_in(*document, *visit);
      // After a fault, a redirect's last hop may have been made twice.
      const auto first = std::ranges::find(visit->hops, answer.url, &Request::url);
      for (const auto& lease : named) open.emplace(lease, ((*first)->feed ? **first : answer).end);
      if (!answer.feed || evidence_.may_be_forgotten(*visit)) continue;
      std::erase_if(open, [&](const auto& each) {
        if (named.contains(each.first)) return false;
        namings_[each.first].push_back({feed, {each.second, answer.end}});
        return true;
      });
    }
    for (const auto& [lease, since] : open) namings_[lease].push_back({feed, {since, INFINITY}});
  }

  // A feed with no self URL has the one that was fetched as its topic.
  static std::set<Lease> leases_in(const Feed& document, const Visit& visit) {
    if (document.hub.empty()) return {};
    if (!document.self.empty()) return {{document.hub, document.self}};
    std::set<Lease> leases;
    for (const Request* hop : visit.hops) leases.emplace(document.hub, hop->url);
    return leases;
  }

  bool is_own_callback(const std::string& url) const {
    const auto prefix = evidence_.setup.websub_callback + "/";
    return url.starts_with(prefix) && url.size() >= prefix.size() + token_digits &&
           url.find_first_not_of("0123456789abcdefABCDEF", prefix.size()) == std::string::npos;
  }

  // A request may already have been waiting its turn when its reason ended.
  bool is_wanted(const Naming& naming, Seconds at) const {
    return at <= naming.period.to + queueing &&
           (evidence_.subscribed(naming.feed, at) != Subscribed::no ||
            evidence_.called("unsubscribe", naming.feed, at - queueing, at));
  }

  // For how long the bot may have been kept from asking the hub.
  Seconds time_held_up(const std::string& feed, const Visit& visit) const {
    const Hosts hosts{split_url(feed).host, split_url(visit.subject).host};
    auto waits = evidence_.nodes.unready(hosts);
    append(waits, evidence_.held_by_operator(hosts));
    for (const auto& hop : evidence_.hops) {
      if (const auto asked = retry_after(*hop.request); asked && hop.request->url == visit.subject)
        waits.push_back({hop.request->end, hop.request->end + *asked});
      // Any 429 pauses the hub's host, for up to an hour (R4).
      if (hop.request->status == 429 && hop.url.host == split_url(visit.subject).host)
        waits.push_back({hop.request->end, hop.request->end + hour});
    }
    return longest_lease - time_outside({visit.at() - longest_lease, visit.at()}, std::move(waits));
  }

  bool has_ended(const Naming& naming, const Visit& visit) const {
    const Period lately{visit.at() - leaving - time_held_up(naming.feed, visit),
                        visit.at() + evidence_.setup.tolerance};
    // A copy that has fallen behind may hold a lease that was ended long ago.
    if (evidence_.had_setback(naming.feed, lately)) return true;
    if (naming.period.to < lately.from) return false;
    return naming.period.to <= lately.to ||
           evidence_.called("unsubscribe", naming.feed, lately.from, lately.to) ||
           may_have_changed(naming.feed, lately);
  }

  // An answer close to a fault ends no naming, though the bot may well have kept it.
  bool may_have_changed(const std::string& feed, const Period& period) const {
    return std::ranges::any_of(evidence_.visits_of(feed), [&](const Visit* visit) {
      const auto& answer = visit->last();
      return answer.feed && period.meets({answer.end, answer.end}) &&
             evidence_.may_be_forgotten(*visit);
    });
  }

  const Evidence& evidence_;
  std::map<Lease, std::vector<Naming>> namings_;
};

}  // namespace

void check_hubs(const Evidence& evidence, Findings& findings) {
  const Hubs hubs{evidence};
  for (const auto& visit : evidence.visits) {
    if (visit.purpose != Purpose::hub) continue;
    if (auto fault = hubs.fault_in(visit); !fault.empty()) {
      findings.broken("P2", *visit.hops.front(), std::move(fault));
    }
  }
}

}  // namespace audit
