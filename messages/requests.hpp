#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "messages/command.hpp"
#include "messages/commands/websub.hpp"
#include "model/entry.hpp"
#include "model/evidence.hpp"
#include "model/host_controls.hpp"
#include "model/instruction.hpp"
#include "model/job.hpp"
#include "model/private_name.hpp"
#include "model/purposes.hpp"
#include "model/subscription.hpp"
#include "util/http.hpp"
#include "util/url.hpp"

// What actors say to each other within a node. Each message names its Answer, which comes as a
// Result, or void if none comes. Those with SERENE_FIELDS also travel between nodes.
namespace serene {

// ---- Hosts

// "Not now", which is nobody's failure (R3).
struct Deferral {
  Time until;
  Error reason;
  bool whole_host = true;  // any other request of this purpose to the host would wait as long
  SERENE_FIELDS(until, reason, whole_host)
};

struct Fetched {
  std::optional<Deferral> deferral;
  HttpResponse response;  // unless deferred
  SERENE_FIELDS(deferral, response)
};

// One request, when the host's pace allows. A redirect comes back as any other answer.
struct Fetch {
  using Answer = Fetched;
  Url url;
  Purpose purpose = Purpose::poll;
  bool for_robots = false;
  Url subject;            // the feed, page or icon, as it was named before any redirect
  Headers headers;        // of this hop alone: conditions, cookies and credentials
  bool last_try = false;  // of a page's round
  std::shared_ptr<std::atomic<bool>> withdrawn;  // optional; set when nobody wants it any more
  std::string asker;                             // a node, if another shard than the host's asks
  std::uint64_t fetch_id = 0;                    // the id by which that node confirms the fetch
  std::string form;                              // the body of a request to a hub
  Validators validators;                         // for whichever hop gave them
  std::string authorization;                     // for the hops at the origin of `subject`
  std::string secret;  // the part of a private feed's URL that may go nowhere else
  std::shared_ptr<std::vector<CapturedHop>> hops;  // optional; each request is added to it
  bool concealed = false;  // a private feed named `subject`, so it may hold that feed's secret
  SERENE_FIELDS(url, purpose, for_robots, subject, headers, last_try, asker, fetch_id, form,
                concealed)

  // What may be logged and stored of `url`.
  std::string shown_url() const {
    if (concealed) return url.origin().append(private_path);
    return is_private_name(subject) ? url.origin().append(subject.target()) : url.text();
  }
  bool carries_secret() const {
    return is_private_name(subject) && url.origin() == subject.origin();
  }

  Resource resource() const { return for_robots ? Resource::robots : policy_of(purpose).resource; }
};

// A host, about to make a request for another shard, asks whether it is still wanted.
struct ConfirmFetch {
  using Answer = bool;
  std::uint64_t fetch_id = 0;
  SERENE_FIELDS(fetch_id)
};

// An operator's controls of the host were changed in the store.
struct ReviewControls {
  using Answer = Nothing;
  std::string host;
};

// ---- Robots and signer

struct RobotsVerdict {
  std::optional<Deferral> deferral;  // robots.txt itself has to wait
  bool allowed = true;
  Duration crawl_delay{};
};

// Fetches the origin's robots.txt first if no fresh one is stored.
struct CheckRobots {
  using Answer = RobotsVerdict;
  Url url;
  Purpose purpose = Purpose::poll;
};

// The Web Bot Auth headers for a request that is about to leave.
struct Sign {
  using Answer = Headers;
  Url url;
  bool forwarded = false;  // by a node without the keys
  bool post = false;
  SERENE_FIELDS(url, forwarded, post)
};

struct GetKeyDirectory {
  using Answer = HttpResponse;
  bool forwarded = false;
  SERENE_FIELDS(forwarded)
};

namespace view {

enum class KeyState : std::uint8_t { published, signing, retiring };

constexpr auto names_of(KeyState /*state*/) {
  return named("published", "signing", "retiring");
}

struct Key {
  std::string key_id;
  KeyState state = KeyState::published;
  Time signs_from;
  std::optional<Time> retires_at;
  SERENE_FIELDS(key_id, state, signs_from, retires_at)
};

}  // namespace view

struct ListKeys {
  using Answer = std::vector<view::Key>;
  bool rotate = false;  // first
  bool forwarded = false;
  SERENE_FIELDS(rotate, forwarded)
};

// Asks a peer that holds keys for its ring, encoded, and tells it of a newer one.
struct ExchangeKeys {
  using Answer = std::string;
  std::string ring;  // empty from a node that only asks
  SERENE_FIELDS(ring)
};

// ---- Feeds, pages and icons

struct JobResult {
  std::optional<Time> host_closed_until;  // the job is still due, but its host is not ready
};

// A job has fallen due. Its actor cancels it, or replaces it, in the write that records the work.
struct RunJob {
  using Answer = JobResult;
  ScheduledJob job;
};

// A first add, unless the feed is subscribed already.
struct Subscribe {
  using Answer = Nothing;
  Url url;
  Subscription subscription;
};

// The subscription has ended: stop the poll, and erase the feed.
struct ForgetFeed {
  using Answer = Nothing;
  Url url;
};

// The feed's settings were changed in the store.
struct ReviewSettings {
  using Answer = Nothing;
  Url url;
  bool has_new_secret = false;
};

// A hub says that the feed has changed. Gives false unless the token is that of the feed's lease.
struct Pushed {
  using Answer = bool;
  Url url;
  std::string token;
};

// Gives true if the lease's hub verifies what it was asked for.
struct VerifyHubLease {
  using Answer = bool;
  Shard shard = 0;
  VerifyIntent intent;
};

struct Refresh {
  using Answer = Nothing;
  Url url;
  bool coalesced = false;
};

struct Previewed {
  bool from_store = false;
  std::vector<Entry> entries;
  bool cut_short = false;  // the feed lists more
  FeedHeading heading;
};

struct Preview {
  using Answer = Previewed;
  Url url;
};

struct Checked {
  std::string format;
  std::string title;
  std::size_t entries = 0;
  std::vector<std::string> warnings;
};

// One fetch for the Discover catalogue, which stores nothing.
struct Check {
  using Answer = Checked;
  Url url;
};

struct PageVerdict {
  std::optional<Deferral> come_back;  // there is no verdict yet
  std::string image_url;
  SERENE_FIELDS(come_back, image_url)
};

// Gives a page's verdict. Fetches the page only if its next attempt is due.
struct WantPage {
  using Answer = PageVerdict;
  Url url;
  bool concealed = false;  // as in Fetch
  SERENE_FIELDS(url, concealed)
};

struct IconVerdict {
  std::optional<Deferral> come_back;  // there is no verdict yet
  bool usable = false;
  std::string media_type;
  std::uint64_t digest = 0;
  Time next_check_at;
  bool oblong = false;
  SERENE_FIELDS(come_back, usable, media_type, digest, next_check_at, oblong)
};

// Fetches the icon only if what is known of it has aged.
struct WantIcon {
  using Answer = IconVerdict;
  Url url;
  Purpose purpose = Purpose::icon;
  bool concealed = false;  // as in Fetch
  SERENE_FIELDS(url, purpose, concealed)
};

// ---- Subscriptions

struct FeedSubscription {
  Url url;
  Subscription subscription;
  std::string prior;  // from an import, packed
};

struct FeedEdit {
  Url url;
  SubscriptionEdit edit;
  std::optional<std::string> sealed;  // in place of its secret
};

// Sets the controls that it has, and leaves the other as it is.
struct HostEdit {
  std::string host;
  std::optional<Time> paused_until;
  std::optional<std::optional<Duration>> gap;
};

// What is so already, by the time of its turn, is left out.
struct SubscriptionChange {
  std::vector<FeedSubscription> added;
  std::vector<FeedEdit> edited;
  std::vector<Url> removed;
  std::vector<Url> unmirrored;  // those that the application has not subscribed to are removed
  std::vector<HostEdit> hosts;
  Instructions tokens;  // yet to be stamped; one whose name is taken is left out
  Instructions found;   // elsewhere than in the store or etcd; only the later ones are taken

  bool empty() const {
    return added.empty() && edited.empty() && removed.empty() && unmirrored.empty() &&
           hosts.empty() && tokens.empty() && found.empty();
  }
};

// Makes a change in etcd and then in the store, and gives the feeds that it added or removed. With
// nothing to change, it answers once the store is known to agree with etcd.
struct ChangeSubscriptions {
  using Answer = std::set<std::string>;
  Shard shard = 0;
  SubscriptionChange change;
};

// etcd has been out of reach, and may have been restored meanwhile.
struct ReviewSubscriptions {
  using Answer = void;
};

// ---- Scheduler and registry

// New jobs are in the store.
struct JobsScheduled {
  using Answer = void;
  std::vector<ScheduledJob> jobs;
};

// Answered when a worker thread is free and the parsers have caught up.
struct AwaitCapacity {
  using Answer = Nothing;
};

struct StartShard {
  using Answer = void;
  Shard shard = 0;
};

struct StopShard {
  using Answer = void;
  Shard shard = 0;
};

// Work that waits for this host need wait no longer.
struct HostResumed {
  using Answer = Nothing;
  std::string host;
  SERENE_FIELDS(host)
};

// The event log is nearly full.
struct MakeRoom {
  using Answer = void;
};

struct JobQueueReport {
  bool idle = true;
  std::size_t hosts = 0;
  std::size_t overdue = 0;  // polls
  Duration lag{};           // of the most overdue poll that is not waiting for its host
  std::map<std::string, std::size_t> backlog;  // due jobs not yet started, by host
};

struct DescribeJobQueue {
  using Answer = JobQueueReport;
};

// ---- Control

// A command for the whole cluster.
struct RunCommand {
  using Answer = std::string;  // the encoded Reply
  Command command;
  SERENE_FIELDS(command)
};

struct Served {
  std::string reply;
  std::vector<Shard> declined;  // not served here, after all
  SERENE_FIELDS(reply, declined)
};

// One node's part of a command: for these of its shards, or with none, for the node itself.
struct Serve {
  using Answer = Served;
  Command command;
  std::vector<Shard> shards;
  SERENE_FIELDS(command, shards)
};

}  // namespace serene
