#pragma once

#include <array>
#include <string>
#include <string_view>

#include "model/job.hpp"
#include "model/shard.hpp"

// The key layout: a shard's byte, a table's letter, then the name within the table. Numbers are
// big-endian so that keys sort by them, and a NUL ends each part that another follows.
namespace serene {

enum class Table : char {
  // The store's own facts. They sort before the letters, outside the range that nodes copy.
  identity = '!',
  log = '#',  // version: the keys that a write changed

  head = 'h',           // ShardHead
  history = 'g',        // History, without the current epoch
  carried = 'G',        // History, of what has been carried over from other copies
  etcd_progress = 'd',  // EtcdProgress
  stamp = 'B',          // subject: the stamp of the instruction in force
  tombstone = 'K',      // subject: Tombstone
  prior = 'I',          // feed URL: an import's packed PriorState, while etcd has it too
  subscription = 'b',   // feed URL: Subscription
  feed = 'f',           // feed URL: FeedRecord
  seen = 's',           // feed URL: the entries it has shown, as seen_lists.hpp keeps them
  seen_base = 'S',      // feed URL: an earlier version of that
  entry = 'e',          // feed URL, entry key: Entry, or a reference to the event that has it
  found_image = 'm',    // feed URL, entry key: the image URL that its page gave
  icon_search = 'j',    // feed URL: IconSearch
  hub_lease = 'y',      // token: HubLease
  image_lookup = 'w',   // page URL, feed URL, entry key: ImageLookup
  job = 'q',            // kind, host, time, subject: Demand, or no value
  event = 'l',          // position: Event
  consumer = 'c',       // name: ConsumerOffset
  pause = 'x',          // host: when an operator's pause ends
  gap = 'a',            // host: the gap that an operator has set
  throttled = 't',      // host: Expiring, an index of the pauses in HostRecords
  host = 'o',           // host: HostRecord
  robots = 'r',         // origin: RobotsRecord
  page = 'p',           // page URL: PageRecord
  icon = 'i',           // icon URL: IconRecord
  preview = 'v',        // feed URL: PreviewRecord
  unsubscribed = 'u',   // feed URL: OutstandingWait
  address = 'n',        // URL: AddressClaim
  host_days = 'D',      // host: HostDays
  capture = 'C',        // feed URL: CaptureRecord
  token = 'T',          // digest: StoredToken, in shard 0
  document = 'M',       // feed URL: MirroredDocument
  mirror_use = 'U',     // feed URL: MirrorUse
  mirror_count = 'N',   // a token's name: how many of those it has
};

// Their records start with the time at which they are swept away.
inline constexpr std::array expiring_tables{
    Table::host,    Table::throttled,    Table::robots,  Table::page,      Table::icon,
    Table::preview, Table::unsubscribed, Table::address, Table::host_days, Table::capture};

std::string key_of(Shard shard, Table table, std::string_view name = {});
std::string key_of(Shard shard, Position event);
std::string log_key(Shard shard, Position version);
std::string key_of(const ScheduledJob& job);

// A disk puts this key when it is opened from a backup, or without some writes that it had synced.
inline std::string went_back_key() {
  return key_of(0, Table::identity, "went back");
}

// Joins the parts of a name.
std::string joined(std::string_view first, std::string_view second);

// The prefix of all the jobs of one shard and kind.
std::string host_queues_of(Shard shard, JobKind kind);
// The prefix of a host queue: of all the jobs of one shard, kind and host.
std::string host_queue_of(const ScheduledJob& job);
// The first key of a host queue that is due at or after a time.
std::string host_queue_from(std::string_view host_queue, Time due);

std::string_view name_in(std::string_view key);
Position position_in(std::string_view event_key);
ScheduledJob job_in(std::string_view key);

// The first key that sorts after every key with this prefix.
std::string end_of(std::string_view prefix);

struct KeyRange {
  std::string from;
  std::string to;
};

// All of a shard's tables that nodes copy.
KeyRange range_of(Shard shard);

}  // namespace serene
