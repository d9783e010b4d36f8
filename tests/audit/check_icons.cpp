#include <algorithm>

#include "tests/audit/checks.hpp"

namespace audit {
namespace {

class Icons {
 public:
  explicit Icons(const Evidence& evidence) : evidence_{evidence} {}

  void note_feed(const Visit& visit) {
    // A 304 starts a search only for a feed that came with an ETag, and without its document.
    const auto gave_etag = [](const Call* call) { return !call->etag.empty(); };
    if (visit.last().feed || std::ranges::any_of(evidence_.calls_about(visit.subject), gave_etag))
      searches_[visit.subject].merge(icon_searches(visit));
  }

  void note_icon(const Visit& visit) {
    if (visit.last().is_image) images_.insert({visit.subject, visit.last().url});
    if (visit.last().is_image && !evidence_.may_be_forgotten(visit)) {
      passed_over_.erase(visit.subject);
    } else if (!visit.last().is_image) {
      passed_over_.insert(visit.subject);
    }
  }

  // Whether some feed has no better candidate left.
  bool is_next(const Visit& visit) const {
    for (const auto& [feed, searches] : searches_) {
      for (const auto& candidates : searches) {
        const auto place = std::ranges::find(candidates, visit.subject);
        if (place == candidates.end()) continue;
        const auto spent = [&](const std::string& url) { return is_spent(url, visit.at()); };
        if (std::all_of(candidates.begin(), place, spent)) return true;
      }
    }
    return false;
  }

  bool was_served(const std::string& url) const { return images_.contains(url); }

 private:
  bool is_spent(const std::string& candidate, Seconds at) const {
    if (passed_over_.contains(candidate)) return true;
    // The bot remembers a refusal for a week (R14), whatever robots.txt has said since.
    const auto url = split_url(candidate);
    const auto history = evidence_.robots.find(url.origin);
    if (history == evidence_.robots.end()) return false;
    return std::ranges::any_of(history->second, [&](const RobotsKnowledge& known) {
      return known.since <= at && known.since > at - 9 * day && known.may_forbid(url.target, false);
    });
  }

  const Evidence& evidence_;
  std::map<std::string, std::set<std::vector<std::string>>> searches_;  // by feed
  std::set<std::string> passed_over_;  // their last answer was no image
  std::set<std::string> images_;
};

}  // namespace

void check_icons(const Evidence& evidence, Findings& findings) {
  Icons icons{evidence};
  for (const auto& visit : evidence.visits) {
    if (is_feed(visit.purpose)) icons.note_feed(visit);
    if (visit.purpose != Purpose::icon && visit.purpose != Purpose::first_icon) continue;
    if (!icons.is_next(visit)) {
      findings.broken("P5", *visit.hops.front(), "an earlier candidate had not been ruled out");
    }
    icons.note_icon(visit);
  }
  // The URL of a private feed's icon is concealed.
  for (const auto& event : evidence.log.deliveries) {
    if (event.type == "icon" && !evidence.setup.private_feeds.contains(event.feed_url) &&
        !icons.was_served(event.icon_url)) {
      findings.broken("P5", event.at, event.icon_url, "announced as an icon, but served no image");
    }
  }
}

}  // namespace audit
