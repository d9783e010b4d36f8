#include "tests/audit/log.hpp"

#include <istream>
#include <nlohmann/json.hpp>
#include <ostream>

#include "tests/audit/web.hpp"

namespace audit {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Setup, user_agent, addresses, host_gap, host_groups,
                                                min_interval, max_interval, tolerance, buffered,
                                                copy_lag, waking, recovery, handover_wait,
                                                verify_every, noticing, give_up_after,
                                                private_feeds, on_demand_addresses, most_excused,
                                                websub_callback, shortest_interval,
                                                address_connections, address_rate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Entry, id, title, link, has_image)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Feed, site, icon, entries, hub, self)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Request, at, end, from, method, url, headers,
                                                status, hung_up, response_headers, bytes, text,
                                                is_image, form, to)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Call, at, end, name, url, error, from_store,
                                                min_interval, gap, warned, etag, known_ids, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Listing, at, feed_url, id, title)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Directory, at, body, max_age)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Addresses, at, body)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Fault, kind, at, until, address, uncopied, node,
                                                peers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Readiness, at, node, state, reason, hosts, given_up)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Outage, kind, at, until, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LostAnswer, at, until, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Read, at, end, events, complete, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(End, at)

namespace {

// A misspelt member would otherwise switch a check off in silence.
template <class T>
T strictly(const Json& json) {
  static const Json known = T{};
  for (const auto& member : json.items()) {
    if (!known.contains(member.key())) throw std::runtime_error{"unknown member " + member.key()};
  }
  return json.get<T>();
}

Json take(Json& json, const std::string& name) {
  Json member = std::move(json[name]);
  json.erase(name);
  return member;
}

Headers with_lower_case_names(const Headers& headers) {
  Headers result;
  for (const auto& [name, value] : headers) result[lower_case(name)] = value;
  return result;
}

Request request_from(Json json) {
  const Json feed = take(json, "feed");
  auto request = strictly<Request>(json);
  if (request.end < request.at) throw std::runtime_error{"the request ends before it starts"};
  request.headers = with_lower_case_names(request.headers);
  request.response_headers = with_lower_case_names(request.response_headers);
  if (!feed.is_null()) {
    request.feed = strictly<Feed>(feed);
    for (const auto& entry : feed.value("entries", Json::array())) strictly<Entry>(entry);
  }
  return request;
}

std::string text_of(const Json& json, const char* name) {
  const auto member = json.find(name);
  return member != json.end() && member->is_string() ? member->get<std::string>() : "";
}

Delivery delivery_from(Seconds at, const Json& event) {
  Delivery delivery{.at = at,
                    .logged = read_date(text_of(event, "at")).value_or(at),
                    .type = event.at("type"),
                    .feed_url = event.at("feed_url"),
                    .icon_url = text_of(event, "icon_url"),
                    .status = text_of(event, "status")};
  if (delivery.type == "entry") {
    const auto& entry = event.at("entry");
    delivery.id = text_of(entry, "id");
    delivery.title = text_of(entry, "title");
    delivery.key = text_of(entry, "key");
    delivery.revision = text_of(entry, "revision");
  }
  return delivery;
}

Json event_of(const Delivery& delivery) {
  Json event{
      {"type", delivery.type}, {"at", rfc3339(delivery.logged)}, {"feed_url", delivery.feed_url}};
  if (!delivery.icon_url.empty()) event["icon_url"] = delivery.icon_url;
  if (!delivery.status.empty()) event["status"] = delivery.status;
  if (delivery.type == "entry") {
    event["entry"] = {{"id", delivery.id},
                      {"title", delivery.title},
                      {"key", delivery.key},
                      {"revision", delivery.revision}};
  }
  return event;
}

void add(Log& log, Json json) {
  const std::string type = take(json, "type");
  if (type == "setup") {
    log.setup = strictly<Setup>(json);
  } else if (type == "request") {
    log.requests.push_back(request_from(std::move(json)));
  } else if (type == "call") {
    log.calls.push_back(strictly<Call>(json));
  } else if (type == "delivery") {
    log.deliveries.push_back(delivery_from(json.at("at"), json.at("event")));
    log.deliveries.back().asked = json.value("asked", Seconds{});
  } else if (type == "listing") {
    log.listings.push_back(strictly<Listing>(json));
  } else if (type == "directory") {
    log.directories.push_back(strictly<Directory>(json));
  } else if (type == "addresses") {
    log.address_lists.push_back(strictly<Addresses>(json));
  } else if (type == "fault") {
    log.faults.push_back(strictly<Fault>(json));
  } else if (type == "readiness") {
    log.readiness.push_back(strictly<Readiness>(json));
  } else if (type == "outage") {
    log.outages.push_back(strictly<Outage>(json));
  } else if (type == "lost answer") {
    log.lost_answers.push_back(strictly<LostAnswer>(json));
  } else if (type == "read") {
    log.reads.push_back(strictly<Read>(json));
  } else if (type == "end") {
    log.end = strictly<End>(json);
  } else {
    throw std::runtime_error{"unknown type " + type};
  }
}

}  // namespace

Delivery read_delivery(Seconds at, const std::string& event) {
  return delivery_from(at, Json::parse(event));
}

Listing read_listing(Seconds at, const std::string& feed_url, const std::string& entry) {
  const auto json = Json::parse(entry);
  return {at, feed_url, json.at("id"), json.at("title")};
}

Log read_log(std::istream& input) {
  Log log;
  std::string line;
  for (std::size_t number = 1; std::getline(input, line); ++number) {
    if (trimmed(line).empty()) continue;
    try {
      add(log, Json::parse(line));
    } catch (const std::exception& error) {
      throw std::runtime_error{"line " + std::to_string(number) + ": " + error.what()};
    }
  }
  return log;
}

void write_log(const Log& log, std::ostream& output) {
  std::multimap<Seconds, std::string> lines;
  const auto put = [&](const char* type, Seconds at, Json json) {
    json["type"] = type;
    lines.emplace(at, json.dump());
  };
  put("setup", 0, log.setup);
  for (const auto& call : log.calls) put("call", call.at, call);
  for (const auto& request : log.requests) {
    Json json = request;
    if (request.feed) json["feed"] = *request.feed;
    put("request", request.at, std::move(json));
  }
  for (const auto& delivery : log.deliveries) {
    put("delivery", delivery.at,
        {{"at", delivery.at}, {"asked", delivery.asked}, {"event", event_of(delivery)}});
  }
  for (const auto& listing : log.listings) put("listing", listing.at, listing);
  for (const auto& directory : log.directories) put("directory", directory.at, directory);
  for (const auto& list : log.address_lists) put("addresses", list.at, list);
  for (const auto& fault : log.faults) put("fault", fault.at, fault);
  for (const auto& row : log.readiness) put("readiness", row.at, row);
  for (const auto& outage : log.outages) put("outage", outage.at, outage);
  for (const auto& lost : log.lost_answers) put("lost answer", lost.at, lost);
  for (const auto& read : log.reads) put("read", read.at, read);
  if (log.end) put("end", log.end->at, *log.end);
  for (const auto& [at, line] : lines) output << line << '\n';
}

}  // namespace audit
