#include "actors/replication/carried_events.hpp"

#include "actors/feed/stored_feed.hpp"
#include "actors/host/host_name.hpp"
#include "model/private_name.hpp"
#include "storage/entry_rows.hpp"
#include "storage/event_log.hpp"
#include "util/probe.hpp"

namespace serene {
namespace {

// The last carried event about each, by the name of the entry's row or by the feed's URL.
using Latest = std::map<std::string, Event>;

// What the log last said of entries that their feeds no longer list, where that is later than what
// is carried. It takes a scan of the whole log, and so is kept from one attempt to the next.
using LastLogged = std::map<std::string, std::optional<Entry>>;

void look_up(const Store& store, Shard shard, const Latest& unlisted, Time fetched_by,
             LastLogged& found) {
  bool any_is_new = false;
  for (const auto& [name, event] : unlisted) any_is_new |= found.try_emplace(name).second;
  if (!any_is_new) return;
  store.scan(key_of(shard, Table::event), [&](auto /*key*/, std::string_view bytes) {
    auto event = decode<Event>(bytes);
    if (!event.entry) return true;
    const auto carried = unlisted.find(joined(event.feed_url, event.entry->key));
    if (carried == unlisted.end()) return true;
    // An earlier page of the same copy was logged just as late.
    const auto fetched = std::min(carried->second.at, event.carried_at ? end_of_time : fetched_by);
    if (event.at > fetched) found[carried->first] = std::move(event.entry);
    return true;
  });
}

// Whether the feed has had the entry in another revision.
bool is_known_otherwise(const Seen& seen, const Entry& entry) {
  return std::ranges::any_of(seen.entries, [&](const SeenEntry& each) {
    return each.key == entry.key && each.revision != entry.revision;
  });
}

// The entries that their feeds no longer list, and last listed in another revision.
Latest unlisted_among(const Store& store, Shard shard, const Latest& carried) {
  Latest unlisted;
  std::pair<std::string, Seen> seen;
  for (const auto& [name, event] : carried) {
    if (entry_rows::read(store.disk(), shard, name)) continue;
    if (seen.first != event.feed_url)
      seen = {event.feed_url, load_seen(store, url_of(event.feed_url))};
    if (is_known_otherwise(seen.second, *event.entry)) unlisted.emplace(name, event);
  }
  return unlisted;
}

// Whether a poll since that time may have found the entry as it is stored. Only the feed's last few
// polls are known. One that is half stored is not yet among them, and shows only in its events.
bool may_be_later(const Store& store, Shard shard, const std::string& name, const FeedRecord& feed,
                  Time time) {
  const auto found_more = [&](const auto& poll) { return !poll.error && poll.at > time; };
  if (std::ranges::any_of(feed.recent, found_more) ||
      (!feed.recent.empty() && feed.recent.front().at > time))
    return true;
  if (!feed.half_stored) return false;
  const auto stored_by = entry_rows::event_of(store.disk(), shard, name);
  return stored_by && stored_by->at > time;
}

// A node that was frozen logs late what it had fetched before its shard was claimed from it.
Time next_claim_after(const Store& store, Shard shard, std::uint64_t epoch) {
  const auto history = store.lineage(shard).own;
  const auto next = std::ranges::upper_bound(history, epoch, {}, &EpochEnd::epoch);
  return next == history.end() ? end_of_time : Time{Duration{next->epoch}};
}

// Leaves the consumer, and the store, with the later of two versions of an entry.
void restate_entries(Change& change, const Vantage& from, const Latest& carried, Time fetched_by,
                     const Latest& unlisted, const LastLogged& logged) {
  const auto update = [&](const Event& event, Entry entry) {
    return Event{.at = from.now,
                 .type = Event::Type::updated_entry,
                 .feed_url = event.feed_url,
                 .entry = std::move(entry),
                 .cause = "an event from another node's copy showed it otherwise"};
  };
  const auto restate = [&](const Event& event, Entry entry) {
    entry = with_found_image(from.store, url_of(event.feed_url), std::move(entry));
    if (entry.revision == event.entry->revision && entry.image_url == event.entry->image_url)
      return;
    probe<"a carried entry is restated">();
    change.log(update(event, std::move(entry)));
  };
  for (const auto& [name, event] : carried) {
    const auto url = url_of(event.feed_url);
    if (auto entry = entry_rows::read(from.store.disk(), change.shard, name)) {
      const auto before = load_feed(from.store, url);
      const auto fetched = std::min(event.at, fetched_by);
      if (!before || may_be_later(from.store, change.shard, name, *before, fetched)) {
        restate(event, std::move(*entry));
      } else if (entry->revision != event.entry->revision) {
        probe<"a carried entry replaces an older one">();
        // It keeps its time, for comparison with what is carried next.
        auto replacement = update(event, *event.entry);
        replacement.carried_at = std::exchange(replacement.at, fetched);
        change.log_and_store(replacement);
        // The publisher may have undone the edit, so the next poll compares every entry.
        auto feed = *before;
        feed.half_stored = true;
        ++feed.polls;  // the other copy's, which a poll that is under way here must notice
        save_feed(change, url, *before, feed);
      }
    }
  }
  for (const auto& [name, event] : unlisted) {
    if (const auto& entry = logged.at(name)) restate(event, *entry);
  }
}

void restate_feeds(Change& change, const Vantage& from, const Latest& carried) {
  for (const auto& [name, event] : carried) {
    const auto url = url_of(name);
    const auto feed = load_feed(from.store, url);
    // A feed that has not been polled here will say what changes when it is.
    if (!feed || feed->recent.empty()) continue;
    const auto then = decode<view::Feed>(event.feed);
    FeedRecord shown{.moved_to = event.url == name ? "" : event.url,
                     .title = then.title,
                     .site_url = then.site_url,
                     .status = event.status,
                     .details = then.details,
                     .same_as = then.same_as};
    announce_changes(change, from, url, shown, *feed);
  }
}

// A consumer that has read all of this log need not be given what it acknowledged in the other. One
// that a rebuilt shard has never heard of is noted, so that the events are kept for it.
void carry_offsets(Change& change, const Store& store, const ShardHead& head, const CopyPage& page,
                   const std::vector<Position>& carried) {
  const auto offsets = event_log::consumers(store, change.shard);
  for (const auto& [name, bytes] : page.offsets) {
    const auto theirs = decode<ConsumerOffset>(bytes);
    const bool is_known = offsets.contains(name);
    if (!is_known && page.related) continue;
    // It may have been removed since. If not, the other shards vouch for it.
    auto ours = is_known ? offsets.at(name)
                         : ConsumerOffset{.provisional = true, .generation = theirs.generation};
    const auto acknowledged =
        std::ranges::upper_bound(carried, theirs.position()) - carried.begin();
    if (acknowledged > 0 && event_log::lag(store, change.shard, ours.position()).events == 0) {
      probe<"an acknowledgement is carried">();
      ours.epoch = head.version.epoch;
      ours.sequence = head.last_event + acknowledged;
    }
    change.put(Table::consumer, name, ours);
  }
}

// Gives the positions that the carried events had.
std::vector<Position> add_events(Change& change, const Vantage& from, const CopyPage& page,
                                 LastLogged& logged) {
  std::vector<Position> carried;
  Latest entries;
  Latest feeds;
  for (const auto& [position, bytes] : page.events) {
    if (from.store.disk().get(key_of(change.shard, position))) continue;
    auto event = decode<Event>(bytes);
    const auto url = url_of(event.feed_url);
    if (is_private_name(url) && !load_subscription(from.store, url)) continue;
    event.carried_at = from.now;
    change.log(event);
    carried.push_back(position);
    if (event.entry) {
      const auto name = joined(event.feed_url, event.entry->key);
      entries[name] = std::move(event);
    } else if (!event.feed.empty()) {
      feeds[url.text()] = std::move(event);
    }
  }
  if (carried.empty()) return carried;
  const auto fetched_by = next_claim_after(from.store, change.shard, carried.back().epoch);
  const auto unlisted = unlisted_among(from.store, change.shard, entries);
  look_up(from.store, change.shard, unlisted, fetched_by, logged);
  restate_entries(change, from, entries, fetched_by, unlisted, logged);
  restate_feeds(change, from, feeds);
  return carried;
}

}  // namespace

Result<std::size_t> carry_events(Store& store, const Vantage& from, Shard shard,
                                 const CopyPage& page) {
  // A poll may log something later of the same entry while this reads.
  constexpr int most_attempts = 20;
  LastLogged logged;
  for (int attempts = 0; attempts < most_attempts; ++attempts) {
    Change change{shard};
    const auto head_key = key_of(shard, Table::head);
    const auto head = store.disk().get(head_key);
    change.guard = {head_key, head};
    const auto carried = add_events(change, from, page, logged);
    carry_offsets(change, store, decode<ShardHead>(head.value()), page, carried);
    if (!page.next) change.put(Table::carried, "", store.lineage(shard).carried_with(page.lineage));
    const auto written = store.write(std::move(change));
    if (!written || *written) return written.map([&](bool) { return carried.size(); });
  }
  return fail(ErrorCode::unavailable, "the shard is too busy");
}

}  // namespace serene
