#pragma once

#include "formats/identity/seen.hpp"

// Whether an item that no GUID vouches for is an entry seen before. In doubt it is not, since a
// missed entry is worse than a duplicate.
namespace serene {

// What is known of an item and an entry that have something in common, and of their document.
struct Pair {
  const Fingerprint& item;
  const Fingerprint& entry;
  bool timed = false;           // the item's date has a time of day
  bool has_dated_link = false;  // the year of that date is in its link
  bool listed = false;          // the previous document listed the entry
  bool corrected = false;       // as in SeenEntry
  bool has_token = false;       // the entry's address has changed at each of the last polls
  bool in_place = false;  // the item stands where the entry stood, which has not just scrolled off
  bool repeated = false;  // other entries are as much like the item
  bool follows_clock = false;  // its date has moved on by the time since the previous poll
  bool dated_alike = false;    // every item has about the same date
  bool short_feed = false;
  bool regenerates = false;  // most items that are recognised have new GUIDs
  bool all_moved = false;    // no item has kept its GUID or its link
  bool alone = false;        // no other pair is alike in this way
  bool in_bulk = false;      // several are, or have new addresses
};

enum class Likeness : std::uint8_t {
  none,
  weak,  // it is believed once for each entry, since twice suggests a series of posts
  strong,
};

Likeness likeness_of(const Pair& pair);

}  // namespace serene
