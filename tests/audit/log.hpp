#pragma once

#include <algorithm>
#include <cstddef>
#include <iosfwd>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

// What publishers and a consumer saw of the bot: the auditor's only input.
//
// As a file it is one JSON object a line, in any order. "type" names one of the structs below in
// lower case, and the other members are that struct's, by the same names. A member that is left
// out keeps its default; an unknown one is an error. Times are Unix seconds, fractions allowed.
//
//   {"type":"setup","addresses":["127.0.0.2"],"host_gap":0.2,"tolerance":0.02}
//   {"type":"directory","at":10,"body":"{\"keys\":[...]}"}
//   {"type":"call","at":11,"end":13,"name":"subscribe","url":"http://a.test/feed"}
//   {"type":"request","at":11.1,"end":11.2,"from":"127.0.0.2","url":"http://a.test/robots.txt",
//    "headers":{"User-Agent":"..."},"status":200,"text":"User-agent: *\nCrawl-delay: 1"}
//   {"type":"request","at":12.3,"end":12.4,"from":"127.0.0.2","url":"http://a.test/feed",
//    "headers":{...},"status":200,"response_headers":{"ETag":"\"1\""},
//    "feed":{"entries":[{"id":"1","title":"One","link":"http://a.test/1"}]}}
//   {"type":"delivery","at":14,"event":{...as `serenebot events --json` prints it...}}
//   {"type":"fault","kind":"crash","at":20,"until":45}
//   {"type":"end","at":90}
namespace audit {

using Seconds = double;
using Headers = std::map<std::string, std::string>;  // names in lower case; any case in a file

constexpr Seconds minute = 60;
constexpr Seconds hour = 60 * minute;
constexpr Seconds day = 24 * hour;

// What the operator has configured and published, and how exact the log is.
struct Setup {
  std::string user_agent = "SereneReader/1.0 (+https://serenereader.com/bot)";
  std::vector<std::string> addresses{"162.220.234.241", "152.55.180.242", "152.55.180.243"};
  std::map<std::string, std::string> on_demand_addresses;  // each with its node's static address
  Seconds host_gap = 1;
  std::map<std::string, Seconds> host_groups;  // suffix and gap
  Seconds min_interval = 15 * minute;
  Seconds max_interval = 12 * hour;

  Seconds tolerance = 0.0005;  // the error of the log's times
  std::size_t buffered = 0;    // bytes that a publisher can send without the bot reading them
  Seconds copy_lag = 1;        // how long an answer may take to be synced and copied
  Seconds waking = 1;         // how long a request that a freeze held up takes to arrive afterwards
  Seconds recovery = 30;      // how long work may stand still once a fault is over
  Seconds handover_wait = 5;  // how long a shard that changes hands waits for its answers
  std::size_t verify_every = 1;  // do the Ed25519 arithmetic for one request in this many
  Seconds noticing = 10;         // how long a node may take to notice that its trouble is over
  Seconds give_up_after = 10 * minute;     // how long a shard waits for its absent copies
  double most_excused = 0.05;              // the share of all requests that may have an allowance
  std::set<std::string> private_feeds;     // by their own URLs, which also stand for their names
  std::string websub_callback;             // with no trailing slash; empty while WebSub is off
  Seconds shortest_interval = 5 * minute;  // the least that a subscription may ask for
  std::size_t address_connections = 16;
  std::size_t address_rate = 50;
};

struct Entry {
  std::string id;
  std::string title;  // an edit must change it
  std::string link;
  bool has_image = false;
};

struct Feed {
  std::string site;
  std::string icon;
  std::vector<Entry> entries;
  std::string hub;  // these two from the body or the Link header
  std::string self;
};

// One exchange, as its publisher saw it.
struct Request {
  Seconds at = 0;   // when it arrived
  Seconds end = 0;  // just before the last byte was sent, or when either side hung up
  std::string from;
  std::string method = "GET";
  std::string url;
  Headers headers;

  int status = 0;        // 0 if no whole answer was given
  bool hung_up = false;  // with status 0: the bot ended it, not the publisher
  Headers response_headers;
  std::size_t bytes = 0;     // of the body, as far as the bot took it
  std::string text;          // the body, if it is a robots.txt
  std::optional<Feed> feed;  // what the body lists, if it is a valid feed
  bool is_image = false;

  std::string form;  // the body of a POST, still URL-encoded
  std::string to;    // the server's address, if that is known
};

// A command of the consumer's: subscribe, import (one a URL), unsubscribe, refresh, preview, check,
// set. An operator's pause, resume or pace has the URL of the host. A hub's push has the feed's.
// "add token", "remove token" and "use token" have the token's name instead.
struct Call {
  Seconds at = 0;
  Seconds end = 0;
  std::string name;
  std::string url;
  std::string error;       // the code, or "no_answer"; empty for success
  bool from_store = true;  // of a preview
  // The feed's own least interval after a subscribe or a set. With 0, a set restores the setup's.
  Seconds min_interval = 0;
  Seconds gap = -1;     // of a pace; a negative one restores the setup's
  bool warned = false;  // the answer said that some node was out of reach
  std::string etag;     // these two as an import gave them
  std::vector<std::string> known_ids;
  std::string node;  // that was asked, if known
};

// An event that the consumer read. In a file, all but `at` is inside "event", in the bot's format.
struct Delivery {
  Seconds at = 0;
  Seconds logged = 0;  // the event's own "at"
  std::string type;
  std::string feed_url;
  std::string id;  // these four of an entry
  std::string title;
  std::string key;
  std::string revision;
  std::string icon_url;
  std::string status;
  Seconds asked = 0;  // when the read began, if that is known
};

// An entry that `entries` showed.
struct Listing {
  Seconds at = 0;
  std::string feed_url;
  std::string id;
  std::string title;
};

// The key directory as some node served it.
struct Directory {
  Seconds at = 0;
  std::string body;
  Seconds max_age = day;
};

// /bot/ips.json as some node served it.
struct Addresses {
  Seconds at = 0;
  std::string body;
};

// Something done to the bot. It proves nothing; it only earns the allowances of docs/guarantees.md.
struct Fault {
  // "crash", "freeze", "cut" from everything, a cut "link" to other nodes, the loss of "etcd", its
  // "restore", "stop" for a clean one, the failure of a "service" or a "worker" among its actors, a
  // "volume" that is not mounted, or a wrong "clock" on every node.
  std::string kind;
  Seconds at = 0;
  Seconds until = 0;     // when the node or the link was back
  std::string address;   // of the node that was hit; empty if all were
  Seconds uncopied = 0;  // for how long before `at` the node had been unable to copy its writes
  std::string node;      // its name, in a log that has readiness
  std::vector<std::string> peers;  // the nodes at the far end of a link

  bool touches(const std::string& name) const {
    return node.empty() || node == name || std::ranges::count(peers, name) > 0;
  }
};

// What a node says of itself, until its next such line. Only the simulation logs these, and without
// them readiness is not judged.
struct Readiness {
  Seconds at = 0;
  std::string node;
  std::string state;   // "ready", "log full", "not ready" for any other reason, or "silent"
  std::string reason;  // in the node's own words
  // The host names and groups that it serves and, unless it is ready, those that it has claimed. A
  // feed belongs to the node that has the host name of its subscribed URL.
  std::vector<std::string> hosts;
  std::vector<std::string> given_up;  // those that it serves without their newest copies
};

// Trouble on one node's own machine. Unlike a fault, it excuses no lateness.
struct Outage {
  std::string kind;  // "network", "disk", "parser", or a "gateway" that silently drops all
  Seconds at = 0;
  Seconds until = 0;
  std::string node;
};

// A write whose answer etcd lost with no fault under way.
struct LostAnswer {
  Seconds at = 0;
  Seconds until = 0;  // by when the node has tried again
  std::string node;
};

// A request for the next page of events.
struct Read {
  Seconds at = 0;
  Seconds end = 0;
  std::size_t events = 0;
  bool complete = true;  // it was answered, with no error or warning
  std::string node;      // that was asked
};

// The consumer has read every event. Without this line, nothing counts as undelivered or overdue.
struct End {
  Seconds at = 0;
};

struct Log {
  Setup setup;
  std::vector<Request> requests;
  std::vector<Call> calls;
  std::vector<Delivery> deliveries;
  std::vector<Listing> listings;
  std::vector<Directory> directories;
  std::vector<Addresses> address_lists;
  std::vector<Fault> faults;
  std::vector<Readiness> readiness;
  std::vector<Outage> outages;
  std::vector<LostAnswer> lost_answers;
  std::vector<Read> reads;
  std::optional<End> end;
};

// Throws std::runtime_error, naming the line.
Log read_log(std::istream& input);
void write_log(const Log& log, std::ostream& output);

// From one event in the bot's JSON.
Delivery read_delivery(Seconds at, const std::string& event);
// From one entry in the bot's JSON.
Listing read_listing(Seconds at, const std::string& feed_url, const std::string& entry);

}  // namespace audit
