#include <algorithm>

#include "tests/audit/evidence.hpp"

// A request does not say why it was made. Its URL does, given what the bot had been told before.
namespace audit {
namespace {

// A waking node's first request to each host, and when the freeze began.
std::map<const Request*, Seconds> late_requests(const Evidence& evidence) {
  std::map<const Request*, Seconds> late;
  const auto& requests = evidence.log.requests;
  for (const auto& fault : evidence.log.faults) {
    auto request = std::ranges::lower_bound(requests, fault.until - evidence.setup.tolerance, {},
                                            &Request::at);
    Hosts hosts;
    for (; request != requests.end() && request->at <= fault.until + evidence.setup.waking;
         ++request) {
      if (evidence.was_frozen(fault, *request) &&
          hosts.insert(evidence.host_of(split_url(request->url))).second)
        late.emplace(&*request, std::min(fault.at, request->at));
    }
  }
  return late;
}

// A redirect is followed with the same form, which tells apart the requests to one hub.
std::string hop_key(const std::string& url, const Request& request) {
  return is_form_post(request) ? url + " " + request.form : url;
}

// The request for an icon that first adds have earned.
struct FirstIcon {
  Seconds at = 0;
  std::set<std::string> feeds;
  bool spent = false;
};

class Explainer {
 public:
  explicit Explainer(Evidence& evidence) : evidence_{evidence}, late_{late_requests(evidence)} {
    for (const auto& call : evidence.log.calls) feeds_[call.url] = call.url;
  }

  void explain(const Request& request) {
    auto url = split_url(request.url);
    const auto freeze = late_.find(&request);
    const bool late = freeze != late_.end();
    const Seconds decided = late ? freeze->second : request.at;
    const auto index = visit_for(request, url, decided);
    auto& visit = evidence_.visits[index];
    visit.last_held = request.at - decided;
    if (visit.hops.empty()) visit.first_held = visit.last_held;
    adds_leave_elsewhere_ |=
        visit.purpose == Purpose::first_add && !is_from_static_address(request);
    visit.hops.push_back(&request);
    evidence_.hops.push_back(
        {&request, std::move(url), late ? Purpose::late : visit.purpose, decided});
    if (const auto target = redirect_target(request); !target.empty()) {
      redirects_.emplace(hop_key(target, request), index);
      led_to_.try_emplace(hop_key(target, request), index);
    }
    if (evidence_.may_be_poll(visit)) learn(visit);
  }

 private:
  std::size_t visit_for(const Request& request, const UrlParts& url, Seconds decided) {
    const bool late = late_.contains(&request);
    auto fresh = new_visit(request, url);
    // A redirect that the bot never followed must not swallow a later request for its target.
    const bool uncalled_for = fresh.purpose == Purpose::unexplained ||
                              (fresh.purpose == Purpose::hub && !hubs_.contains(request.url));
    const Seconds longest_wait = uncalled_for ? 30 * day : 10 * minute;
    const auto key = hop_key(request.url, request);
    const auto [first, last] = redirects_.equal_range(key);
    for (auto redirect = last; redirect != first;) {
      const auto index = (--redirect)->second;
      if (request.at - evidence_.visits[index].last().end > longest_wait) break;
      redirects_.erase(redirect);
      // A frozen node's late request and its successor's lead to one hop between them.
      const auto& taken = evidence_.visits[index];
      std::erase_if(redirects_, [&](const auto& other) {
        const auto& visit = evidence_.visits[other.second];
        return taken.last_held > 0 && other.first == key && visit.subject == taken.subject &&
               visit.purpose == taken.purpose;
      });
      followed_[key] = index;
      return index;
    }
    // A hop whose answer was lost is made again, without the hops before it.
    if (const auto before = followed_.find(key); before != followed_.end() && uncalled_for) {
      const auto& visit = evidence_.visits[before->second];
      const bool follows_it = (!late || visit.last().end <= decided) &&
                              !evidence_.had_setback(visit.subject, {visit.last().end, request.at});
      if (!visit.concluded() || (follows_it && evidence_.may_be_forgotten(visit)))
        return before->second;
    }
    // A copy that had fallen behind goes on from where it was.
    if (const auto before = led_to_.find(key); before != led_to_.end() && uncalled_for) {
      const auto& visit = evidence_.visits[before->second];
      if (evidence_.had_setback(visit.subject, {visit.at(), request.at}))
        fresh = {is_feed(visit.purpose) ? Purpose::poll : visit.purpose, visit.subject};
    }
    if (uncalled_for && set_aside_.contains(key)) fresh = {Purpose::poll, set_aside_.at(key)};
    if (uncalled_for && fresh.subject != request.url) followed_[key] = evidence_.visits.size();
    if (!late && fresh.purpose != Purpose::preview) give_up_redirects(fresh, request);
    if (fresh.purpose == Purpose::icon) note_first_icon(fresh, request);
    evidence_.visits.push_back(std::move(fresh));
    return evidence_.visits.size() - 1;
  }

  // Whoever starts again has given up the redirect that it was following. But a first add may fail,
  // and a poll that was waiting for another host then still goes on.
  void give_up_redirects(const Visit& fresh, const Request& request) {
    if (fresh.purpose == Purpose::poll)
      std::erase_if(set_aside_, [&](const auto& each) { return each.second == fresh.subject; });
    std::erase_if(redirects_, [&](const auto& redirect) {
      const auto& visit = evidence_.visits[redirect.second];
      if (visit.subject != fresh.subject || visit.last().form != request.form) return false;
      if (fresh.purpose == Purpose::first_add && visit.purpose == Purpose::poll)
        set_aside_[redirect.first] = visit.subject;
      return true;
    });
  }

  Visit new_visit(const Request& request, const UrlParts& url) const {
    if (is_form_post(request)) return {Purpose::hub, request.url};
    if (url.target == "/robots.txt") return {Purpose::robots, request.url};
    if (const auto feed = feeds_.find(request.url); feed != feeds_.end()) {
      return {feed_purpose(feed->second, request), feed->second};
    }
    if (icons_.contains(request.url)) return {Purpose::icon, request.url};
    return {pages_.contains(request.url) ? Purpose::page : Purpose::unexplained, request.url};
  }

  Purpose feed_purpose(const std::string& feed, const Request& request) const {
    const auto at = request.at;
    if (evidence_.called("check", feed, at, at)) return Purpose::check;
    const auto subscribed = evidence_.subscribed(feed, at);
    const bool conditional =
        request.headers.contains("if-none-match") || request.headers.contains("if-modified-since");
    if (conditional && subscribed != Subscribed::no) return Purpose::poll;
    if (!is_from_static_address(request) && evidence_.called("subscribe", feed, at, at) &&
        (subscribed != Subscribed::yes || is_only_imported(feed, at) || gone_.contains(feed)))
      return Purpose::first_add;
    // A feed that redirects has no validators for its own URL, but its address may tell.
    if (subscribed == Subscribed::perhaps && adds_leave_elsewhere_ &&
        is_from_static_address(request) && !evidence_.called("preview", feed, at, at))
      return Purpose::poll;
    if (subscribed == Subscribed::yes) {
      if (is_for_preview(feed, request)) return Purpose::preview;
      const bool adding = evidence_.called("subscribe", feed, at, at) &&
                          (is_only_imported(feed, at) || gone_.contains(feed));
      return adding ? Purpose::first_add : Purpose::poll;
    }
    if (evidence_.called("subscribe", feed, at, at)) return Purpose::first_add;
    if (evidence_.called("preview", feed, at, at)) return Purpose::preview;
    if (subscribed == Subscribed::perhaps) return Purpose::poll;
    // A poll may already have been waiting its turn when the feed was unsubscribed.
    const bool queued = evidence_.called("unsubscribe", feed, at - 10 * minute, at);
    return queued ? Purpose::poll : Purpose::unexplained;
  }

  bool is_from_static_address(const Request& request) const {
    return std::ranges::count(evidence_.setup.addresses, request.from) > 0;
  }

  // Whether an import or a setback left the feed without a document, and it may still have none.
  bool is_only_imported(const std::string& feed, Seconds at) const {
    const auto fetched = fetched_.find(feed);
    if (evidence_.had_setback(feed, {fetched == fetched_.end() ? 0 : fetched->second, at}))
      return true;
    return std::ranges::any_of(evidence_.calls_about(feed), [&](const Call* call) {
      return call->name == "import" && call->at <= at && may_have_worked(*call) &&
             evidence_.subscribed(feed, call->at) != Subscribed::yes &&
             (fetched == fetched_.end() || fetched->second < call->at);
    });
  }

  // An imported feed has no entries to show before its first poll.
  bool is_for_preview(const std::string& feed, const Request& request) const {
    return std::ranges::any_of(evidence_.calls_about(feed), [&](const Call* call) {
      if (call->name != "preview" || request.at < call->at || at_work_until(*call) < request.at)
        return false;
      return !call->from_store || is_only_imported(feed, request.at);
    });
  }

  // A first add earns one request for each candidate, and another if that one may have been lost.
  void note_first_icon(Visit& visit, const Request& request) {
    const auto earned = first_icons_.find(request.url);
    if (earned == first_icons_.end()) return;
    auto& [at, feeds, spent] = earned->second;
    const auto went_back = [&](const auto& url) {
      return evidence_.had_setback(url, {0, request.at});
    };
    const bool may_lack_verdict = went_back(request.url) || std::ranges::any_of(feeds, went_back);
    if ((spent || request.at > at + day) && (is_from_static_address(request) || !may_lack_verdict))
      return;
    visit.purpose = Purpose::first_icon;
    const Visit so_far{visit.purpose, visit.subject, {&request}};
    if (so_far.concluded() && !evidence_.may_be_forgotten(so_far)) spent = true;
  }

  void learn(const Visit& visit) {
    const auto& answer = visit.last();
    if (answer.status == 410) gone_.insert(visit.subject);
    if (answer.feed && !evidence_.may_be_forgotten(visit)) gone_.erase(visit.subject);
    const bool moved = std::all_of(visit.hops.begin(), visit.hops.end() - 1, [](const auto* hop) {
      return hop->status == 301 || hop->status == 308 || redirect_target(*hop).empty();
    });
    if (moved && (answer.feed || answer.status == 304)) feeds_.emplace(answer.url, visit.subject);
    if (answer.feed && visit.purpose != Purpose::preview && !evidence_.may_be_forgotten(visit)) {
      fetched_[visit.subject] = answer.end;
    }
    // An imported feed has an icon looked for even if it has had only a 304.
    for (const auto& search : icon_searches(visit)) {
      for (const auto& icon : search) {
        icons_.insert(icon);
        if (visit.purpose != Purpose::first_add) continue;
        auto& earned = first_icons_[icon];
        earned.at = answer.end;
        earned.feeds.insert(visit.subject);
        earned.spent = false;
      }
    }
    if (!answer.feed) return;
    hubs_.insert(answer.feed->hub);
    for (const auto& entry : answer.feed->entries) pages_.insert(without_fragment(entry.link));
  }

  Evidence& evidence_;
  std::map<std::string, std::string> set_aside_;  // feeds, by where their polls were redirected
  std::map<const Request*, Seconds> late_;
  std::map<std::string, std::string> feeds_;  // where each may be fetched, and its name
  std::map<std::string, Seconds> fetched_;    // the last success of each feed that was surely kept
  bool adds_leave_elsewhere_ = false;
  std::set<std::string> gone_;  // feeds that a subscribe may fetch again (R10)
  std::set<std::string> hubs_;
  std::set<std::string> pages_;
  std::set<std::string> icons_;
  std::map<std::string, FirstIcon> first_icons_;
  std::map<std::string, std::size_t> followed_;  // the latest visit that a redirect led to each URL
  std::map<std::string, std::size_t> led_to_;    // the first one, whether or not it went there
  std::multimap<std::string, std::size_t> redirects_;  // not yet followed, and their visits
};

}  // namespace

void explain_requests(Evidence& evidence) {
  Explainer explainer{evidence};
  for (const auto& request : evidence.log.requests) explainer.explain(request);
}

std::set<std::vector<std::string>> icon_searches(const Visit& visit) {
  if (!visit.last().feed && visit.last().status != 304) return {};
  const auto feed = visit.last().feed.value_or(Feed{});
  std::set<std::vector<std::string>> searches;
  // The feed's own origin is where it is polled, until it has moved to where that leads.
  for (const auto* hop : {visit.hops.front(), visit.hops.back()}) {
    const auto own = split_url(hop->url).origin;
    std::vector<std::string> candidates;
    if (!feed.icon.empty()) candidates.push_back(feed.icon);
    for (const auto& origin : {feed.site.empty() ? own : split_url(feed.site).origin, own}) {
      for (const auto* path :
           {"/favicon.ico", "/apple-touch-icon.png", "/apple-touch-icon-precomposed.png"}) {
        candidates.push_back(origin + path);
      }
    }
    searches.insert(std::move(candidates));
  }
  return searches;
}

}  // namespace audit
