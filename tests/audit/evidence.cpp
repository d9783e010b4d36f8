#include "tests/audit/evidence.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace audit {
namespace {

Log sorted(Log log) {
  std::ranges::stable_sort(log.requests, {}, &Request::at);
  std::ranges::stable_sort(log.calls, {}, &Call::at);
  std::ranges::stable_sort(log.deliveries, {}, &Delivery::at);
  std::ranges::stable_sort(log.directories, {}, &Directory::at);
  std::ranges::stable_sort(log.faults, {}, &Fault::at);
  std::ranges::stable_sort(log.readiness, {}, &Readiness::at);
  std::ranges::stable_sort(log.reads, {}, &Read::at);
  return log;
}

bool outcome_unknown(const Call& call) {
  static const std::set<std::string> codes{"no_answer", "no_node", "unavailable", "out_of_reach"};
  return codes.contains(call.error);
}

bool is_no_answer(int status) {
  return status == 0 || status == 429;
}

// The values that a setting may have had in the period. `value_after` gives what a call sets it to,
// if anything. A call that got no clear answer adds its value and ends no other.
std::set<Seconds> values_during(const Period& period, Seconds initial,
                                const std::vector<const Call*>& calls, const auto& value_after) {
  std::map<Seconds, Seconds> written_until{{initial, -INFINITY}};  // by value
  for (const Call* call : calls) {
    if (call->at > period.to) break;
    const std::optional<Seconds> value = value_after(*call);
    if (!value || !may_have_worked(*call)) continue;
    if (call->error.empty() && call->end < period.from) {
      std::erase_if(written_until, [&](const auto& each) { return each.second <= call->at; });
    }
    written_until[*value] = std::max(written_until[*value], at_work_until(*call));
  }
  std::set<Seconds> values;
  for (const auto& [value, until] : written_until) values.insert(value);
  return values;
}

// R6
Robots after_answer(const Robots& before, const Request& answer, const Setup& setup) {
  if (answer.status / 100 == 2) {
    return read_robots(answer.text, setup.user_agent.substr(0, setup.user_agent.find('/')));
  }
  if (is_no_answer(answer.status)) return before;
  return {.crawl_delay = answer.status >= 500 ? before.crawl_delay : 0};
}

}  // namespace

std::string name_of(Purpose purpose) {
  constexpr std::array names{"poll", "first add", "preview", "check",       "first icon", "icon",
                             "page", "robots",    "hub",     "unexplained", "late"};
  return names.at(static_cast<std::size_t>(purpose));
}

bool is_feed(Purpose purpose) {
  return purpose <= Purpose::check;
}

bool may_have_worked(const Call& call) {
  return call.error.empty() || outcome_unknown(call);
}

bool is_form_post(const Request& request) {
  return request.method == "POST" && !request.form.empty();
}

Seconds at_work_until(const Call& call) {
  return call.end + (outcome_unknown(call) ? 10 * minute : 0);
}

bool Visit::concluded() const {
  const Seconds time_limit = is_feed(purpose) ? 60 : 15;  // R16
  // A freeze uses up a request's time, so the bot may take a short one for a timeout.
  const bool timed_out = last().end - last().at > time_limit - 0.05 || last_held > 0;
  return last().hung_up ? timed_out : redirect_target(last()).empty();
}

bool RobotsKnowledge::may_allow(const std::string& target, bool is_feed) const {
  return std::ranges::any_of(possible,
                             [&](const Robots& file) { return file.allows(target, is_feed); });
}

bool RobotsKnowledge::may_forbid(const std::string& target, bool is_feed) const {
  return std::ranges::any_of(possible,
                             [&](const Robots& file) { return !file.allows(target, is_feed); });
}

Seconds RobotsKnowledge::crawl_delay() const {
  return std::ranges::min_element(possible, {}, &Robots::crawl_delay)->crawl_delay;
}

Evidence::Evidence(Log seen) : log{sorted(std::move(seen))} {
  for (const auto& call : log.calls) {
    calls_[call.url].push_back(&call);
    if (call.name == "pace") paces_[host_of(split_url(call.url))].push_back(&call);
  }
  note_pauses();
  explain_requests(*this);
  for (const auto& visit : visits) {
    if (is_feed(visit.purpose)) feed_visits[visit.subject].push_back(&visit);
    if (visit.purpose != Purpose::robots) continue;
    // A last hop is made again if its answer is lost, which the bot may first have acted on.
    for (Visit earlier{visit.purpose, visit.subject};
         earlier.hops.size() + 1 < visit.hops.size();) {
      earlier.hops.push_back(visit.hops[earlier.hops.size()]);
      const auto target = redirect_target(earlier.last());
      // A redirect is given up while an operator's pause holds its target, and followed later.
      const Period waiting{earlier.last().end, visit.hops[earlier.hops.size()]->at};
      if (target.empty() ? earlier.last().status != 0
                         : meets_any(waiting, held_by_operator({host_of(split_url(target))})))
        learn_robots(earlier);
    }
    learn_robots(visit);
  }
  for (auto& [origin, history] : robots) note_setbacks(origin, history);
}

// A pause or a resume that got no clear answer may take effect for some time afterwards.
void Evidence::note_pauses() {
  for (const auto& pause : log.calls) {
    if (pause.name != "pause") continue;
    Period possible{pause.at, INFINITY};
    Period certain{pause.end, INFINITY};
    for (const Call* resume : calls_.at(pause.url)) {
      if (resume->name != "resume" || at_work_until(*resume) < pause.at) continue;
      certain.to = std::min(certain.to, resume->at);
      if (resume->error.empty() && resume->at >= at_work_until(pause))
        possible.to = std::min(possible.to, resume->end);
    }
    const auto host = host_of(split_url(pause.url));
    possibly_paused[host].push_back(possible);
    if (pause.error.empty() && certain.from < certain.to) surely_paused[host].push_back(certain);
  }
}

Periods Evidence::held_by_operator(const Hosts& hosts) const {
  constexpr Seconds longest_closure = 10 * minute;  // of a queue that word of the resume misses
  Periods periods;
  for (const auto& [host, pauses] : possibly_paused) {
    if (!hosts.contains(host)) continue;
    for (const auto& pause : pauses) periods.push_back({pause.from, pause.to + longest_closure});
  }
  return periods;
}

void Evidence::learn_robots(const Visit& visit) {
  auto& history = robots[split_url(visit.subject).origin];
  auto before = history.empty() ? std::vector<Robots>(1) : history.back().possible;
  RobotsKnowledge now{
      .since = visit.last().end, .answered = taken_in_at(visit), .status = visit.last().status};
  if (may_be_forgotten(visit) || !visit.concluded()) now.possible = before;
  // With no answer, or a redirect to a paused host, the last known rules may be those from before a
  // server error.
  const auto target = redirect_target(visit.last());
  const bool unanswered =
      is_no_answer(now.status) ||
      (!target.empty() &&
       meets_any({now.since, now.since}, held_by_operator({host_of(split_url(target))})));
  for (auto past = history.rbegin(); past != history.rend() && unanswered; ++past) {
    before.insert(before.end(), past->possible.begin(), past->possible.end());
    if (past->status < 500 && !is_no_answer(past->status)) break;
  }
  for (const auto& known : before) {
    auto file = target.empty() || !unanswered ? after_answer(known, visit.last(), setup) : known;
    if (std::ranges::count(now.possible, file) == 0) now.possible.push_back(std::move(file));
  }
  history.push_back(std::move(now));
}

// After a setback the bot may hold any earlier answer, until it next gets one.
void Evidence::note_setbacks(const std::string& origin,
                             std::vector<RobotsKnowledge>& history) const {
  for (const Seconds at : setbacks(origin)) {
    auto next = std::ranges::upper_bound(history, at, {}, &RobotsKnowledge::since);
    if (next == history.begin()) continue;
    std::vector<Robots> earlier(1);
    for (auto past = history.begin(); past != next; ++past) {
      std::ranges::copy_if(past->possible, std::back_inserter(earlier), [&](const Robots& file) {
        return std::ranges::count(earlier, file) == 0;
      });
    }
    const auto last = *std::prev(next);
    next = history.insert(next, {at, last.answered, last.status, earlier});
    for (++next; next != history.end() && next->status / 100 != 2; ++next)
      next->possible.insert(next->possible.end(), earlier.begin(), earlier.end());
  }
}

std::vector<const Call*> Evidence::first_subscriptions() const {
  std::vector<const Call*> firsts;
  std::set<std::string> feeds;
  for (const auto& call : log.calls) {
    const bool added = (call.name == "subscribe" || call.name == "import") && call.error.empty();
    if (added && feeds.insert(call.url).second) firsts.push_back(&call);
  }
  return firsts;
}

const std::vector<const Visit*>& Evidence::visits_of(const std::string& feed) const {
  static const std::vector<const Visit*> none;
  const auto found = feed_visits.find(feed);
  return found == feed_visits.end() ? none : found->second;
}

bool Evidence::may_be_poll(const Visit& visit) const {
  if (visit.purpose != Purpose::preview) return visit.purpose <= Purpose::first_add;
  return subscribed(visit.subject, visit.at()) != Subscribed::no;
}

bool Evidence::stayed_subscribed(const std::string& feed, Seconds from, Seconds to) const {
  return subscribed(feed, to) == Subscribed::yes && !called("unsubscribe", feed, from, to);
}

Seconds Evidence::subscribed_since(const std::string& feed, Seconds time) const {
  Seconds since = INFINITY;
  for (const Call* call : calls_about(feed)) {
    if (call->at > time) break;
    if (call->name == "unsubscribe") since = INFINITY;
    if ((call->name == "subscribe" || call->name == "import") && call->error.empty())
      since = std::min(since, call->end);
  }
  return since;
}

Subscribed Evidence::subscribed(const std::string& feed, Seconds time) const {
  auto state = Subscribed::no;
  const auto calls = calls_.find(feed);
  if (calls == calls_.end()) return state;
  for (const Call* call : calls->second) {
    if (call->at > time) break;
    const bool adds = call->name == "subscribe" || call->name == "import";
    if (!adds && call->name != "unsubscribe") continue;
    const auto wanted = adds ? Subscribed::yes : Subscribed::no;
    if (time <= call->end || outcome_unknown(*call)) {
      if (state != wanted) state = Subscribed::perhaps;
    } else if (call->error.empty() || (!adds && call->error == "not_found")) {
      state = wanted;
    }
  }
  return state;
}

bool Evidence::called(const std::string& name, const std::string& feed, Seconds from,
                      Seconds to) const {
  const auto calls = calls_.find(feed);
  return calls != calls_.end() && std::ranges::any_of(calls->second, [&](const Call* call) {
           return call->at <= to && at_work_until(*call) >= from && call->name == name;
         });
}

const std::vector<const Call*>& Evidence::calls_about(const std::string& feed) const {
  static const std::vector<const Call*> none;
  const auto found = calls_.find(feed);
  return found == calls_.end() ? none : found->second;
}

Seconds Evidence::min_interval(const std::string& feed, const Period& period) const {
  const auto value_after = [&](const Call& call) -> std::optional<Seconds> {
    if (call.min_interval > 0) return call.min_interval;
    if (call.name == "set" || call.name == "unsubscribe") return setup.min_interval;
    return std::nullopt;
  };
  const auto asked = values_during(period, setup.min_interval, calls_about(feed), value_after);
  return std::max(*asked.begin(), std::min(setup.shortest_interval, setup.min_interval));
}

std::set<Seconds> Evidence::gaps(const std::string& host, const Period& period) const {
  const auto usual = setup.host_groups.contains(host) ? setup.host_groups.at(host) : setup.host_gap;
  if (!paces_.contains(host)) return {usual};
  return values_during(period, usual, paces_.at(host),
                       [&](const Call& pace) { return pace.gap < 0 ? usual : pace.gap; });
}

const RobotsKnowledge* Evidence::robots_at(const std::string& origin, Seconds time) const {
  const auto found = robots.find(origin);
  if (found == robots.end()) return nullptr;
  const auto& history = found->second;
  const auto next = std::ranges::upper_bound(history, time, {}, &RobotsKnowledge::since);
  return next == history.begin() ? nullptr : &*std::prev(next);
}

std::string Evidence::host_of(const UrlParts& url) const {
  for (const auto& [suffix, gap] : setup.host_groups) {
    if (url.host == suffix || url.host.ends_with("." + suffix)) return suffix;
  }
  return url.host;
}

void Evidence::add_hosts(const std::string& url, Hosts& hosts) const {
  const auto parts = split_url(url);
  hosts.insert({parts.host, host_of(parts)});
}

Hosts Evidence::hosts_needed(const std::set<std::string>& urls, const Period& period) const {
  Hosts hosts;
  std::set<std::string> robots_files;
  for (const auto& url : urls) {
    add_hosts(url, hosts);
    robots_files.insert(split_url(url).origin + "/robots.txt");
  }
  for (const auto& visit : visits) {
    if (visit.purpose != Purpose::robots || !robots_files.contains(visit.subject)) continue;
    // An older copy of the shard may be in the middle of these redirects.
    const bool is_over = visit.concluded() && visit.last().end < period.from &&
                         !had_setback(visit.subject, {visit.last().end, period.to});
    if (visit.at() > period.to || is_over) continue;
    for (const Request* hop : visit.hops) {
      if (const auto target = redirect_target(*hop); !target.empty()) add_hosts(target, hosts);
    }
  }
  return hosts;
}

}  // namespace audit
