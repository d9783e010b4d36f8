#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/audit/audit.hpp"
#include "tests/audit/nodes.hpp"
#include "tests/audit/robots.hpp"
#include "tests/audit/web.hpp"

// A log, with what can be deduced from it: why each request was made, and what the bot knew.
namespace audit {

enum class Purpose : std::uint8_t {
  poll,
  first_add,
  preview,
  check,
  first_icon,
  icon,
  page,
  robots,
  hub,
  unexplained,
  // A process frozen between its check and its send makes that one request when it wakes, though
  // the reason for it may be over. Only a hop is late: its visit keeps the purpose that it had.
  late
};

std::string name_of(Purpose purpose);
bool is_feed(Purpose purpose);

// A request and the redirects that were followed from it.
struct Visit {
  Purpose purpose = Purpose::unexplained;
  std::string subject;  // the URL of the feed as subscribed, or else of the first hop
  std::vector<const Request*> hops;
  // How long a freeze held up the first hop and the last. Zero unless they are late.
  Seconds first_held = 0;
  Seconds last_held = 0;

  Seconds at() const { return hops.front()->at; }
  const Request& last() const { return *hops.back(); }
  // The bot can be held only to what had happened when it decided on a request.
  Seconds decided() const { return at() - first_held; }
  Seconds last_decided() const { return last().at - last_held; }
  // False if the bot left off for reasons of its own, so that the publisher decided nothing.
  bool concluded() const;
};

struct Hop {
  const Request* request = nullptr;
  UrlParts url;
  Purpose purpose = Purpose::unexplained;
  Seconds decided = 0;  // when it arrived or, if it is late, when the freeze began
};

// The bot's knowledge of an origin's robots.txt, from one answer until the next.
struct RobotsKnowledge {
  Seconds since = 0;
  Seconds answered = 0;  // earlier than that, after a setback
  int status = 0;
  std::vector<Robots> possible;  // more than one if an answer may have been lost

  bool may_allow(const std::string& target, bool is_feed) const;
  bool may_forbid(const std::string& target, bool is_feed) const;
  Seconds crawl_delay() const;  // the least
};

enum class Subscribed : std::uint8_t { no, perhaps, yes };

class Evidence {
 public:
  explicit Evidence(Log seen);
  Evidence(const Evidence&) = delete;
  Evidence& operator=(const Evidence&) = delete;

  // The allowance for state written just before a fault, or refused by a full disk.
  // When the answer ended or, if that was during a freeze, when the process woke to take it in.
  Seconds taken_in_at(const Visit& visit) const;
  bool may_be_forgotten(const Visit& visit) const { return !why_forgotten(visit).empty(); }
  // The kind of fault, or "".
  std::string why_forgotten(const Visit& visit) const;
  // Whether a shard that holds what the bot knows of the URL was given up in that time.
  bool was_given_up(const std::string& url, const Period& period) const;
  // When that began, and so the bot may have gone back to any earlier state.
  std::vector<Seconds> setbacks(const std::string& url) const;
  bool had_setback(const std::string& url, const Period& period) const;
  // The job of an actor that has failed in the period waits as a failed poll does.
  Periods after_failed_jobs(const Hosts& hosts, const Period& period) const;
  // A clock that went back since the last poll cannot tell how much of the wait had passed.
  Periods waits_repeated(const Period& between_polls, Seconds due) const;
  bool was_frozen(const Fault& fault, const Request& request) const;
  Period until_recovered(const Fault& fault) const;
  // When work for these hosts, or without hosts for any, may have stood still: from the nodes'
  // first start, and from each fault that hit their node or moved them, until the bot had
  // recovered.
  Periods disturbed(const Hosts& hosts) const;
  // When an operator may have paused one of the hosts, and until its work had surely started again.
  Periods held_by_operator(const Hosts& hosts) const;
  // Or a first add. A poll without validators looks like a preview that is under way.
  bool may_be_poll(const Visit& visit) const;
  Hosts hosts_of(const Visit& visit) const;

  // The call that first added each feed.
  std::vector<const Call*> first_subscriptions() const;
  const std::vector<const Visit*>& visits_of(const std::string& feed) const;
  bool stayed_subscribed(const std::string& feed, Seconds from, Seconds to) const;
  // Since when it has surely been, or infinity.
  Seconds subscribed_since(const std::string& feed, Seconds time) const;
  Subscribed subscribed(const std::string& feed, Seconds time) const;
  // Whether such a call was under way at some time between the two.
  bool called(const std::string& name, const std::string& feed, Seconds from, Seconds to) const;
  // In order of time.
  const std::vector<const Call*>& calls_about(const std::string& feed) const;

  // The least that may have been in force for the feed at some time in the period.
  Seconds min_interval(const std::string& feed, const Period& period) const;
  // Each gap that may have been in force for the host at some time in the period.
  std::set<Seconds> gaps(const std::string& host, const Period& period) const;

  // Null if the bot had never asked.
  const RobotsKnowledge* robots_at(const std::string& origin, Seconds time) const;
  // The name under which requests are spaced (R1).
  std::string host_of(const UrlParts& url) const;
  // The hosts whose nodes take part in fetching these URLs, with any that their robots.txt was
  // redirected to in that period.
  Hosts hosts_needed(const std::set<std::string>& urls, const Period& period) const;

  const Log log;  // each list in order of time
  const Setup& setup = log.setup;
  const Nodes nodes{log.readiness};
  std::vector<Visit> visits;
  std::vector<Hop> hops;
  std::map<std::string, std::vector<const Visit*>> feed_visits;
  std::map<std::string, std::vector<RobotsKnowledge>> robots;  // by origin
  std::map<std::string, Periods> possibly_paused;  // these two by host, and by an operator
  std::map<std::string, Periods> surely_paused;

 private:
  void learn_robots(const Visit& visit);
  void note_pauses();
  void note_setbacks(const std::string& origin, std::vector<RobotsKnowledge>& history) const;
  bool was_sender(const Fault& fault, const Request& request) const;
  bool is_late(const Request& request) const;
  Seconds written_by(const Visit& visit) const;
  bool took_part(const Fault& fault, const Visit& visit) const;
  bool stayed_in_place(const Fault& fault, const Visit& visit) const;
  bool was_lost_in(const Fault& fault, const Visit& visit, Seconds written) const;
  bool may_have_been_paused(const Request& request) const;
  bool may_outlast_handover(const Visit& visit) const;
  bool was_refused(const Visit& visit, const Outage& outage) const;
  void add_hosts(const std::string& url, Hosts& hosts) const;

  std::map<std::string, std::vector<const Call*>> calls_;  // by feed
  std::map<std::string, std::vector<const Call*>> paces_;  // by host
};

// Fills in the visits and hops.
void explain_requests(Evidence& evidence);

// Where a feed's icon may be looked for, in order (P5).
std::set<std::vector<std::string>> icon_searches(const Visit& visit);

// Whether the call succeeded, or got no clear answer.
bool may_have_worked(const Call& call);

// Whether it is a POST with a form, as only a request to a hub may be.
bool is_form_post(const Request& request);

// Until when a call may still be at work, which is long after its end if no answer came.
Seconds at_work_until(const Call& call);

}  // namespace audit
