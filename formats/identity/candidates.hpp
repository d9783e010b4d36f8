#pragma once

#include <vector>

#include "formats/feed/feed.hpp"
#include "formats/identity/seen.hpp"

namespace serene {

// A distinct item of a document.
struct Candidate {
  std::size_t item = 0;
  Fingerprint fingerprint;
  std::uint32_t source = 0;     // as in SeenEntry
  bool timed = false;           // its date has a time of day
  bool has_dated_link = false;  // the year of that date is in its link
  bool misread_by_first_release = false;
  std::uint64_t content = 0;  // a hash that leaves out the GUID
  const SeenEntry* match = nullptr;
  bool corrected = false;  // as in SeenEntry
};

// Leaves out the items that repeat another under the same GUID or a second one.
std::vector<Candidate> distinct_items(const ParsedFeed& feed, const Seen& before);

// It has no GUID, link, title or text, and so is at most a picture.
bool is_bare(const Fingerprint& print);

// Adds the hashes that take a closer reading of the item, which an unchanged one is spared.
void complete(Fingerprint& print, const Item& item);

// Gives `ItemBytes::setting` for the items of one document.
class Setting {
 public:
  explicit Setting(const ParsedFeed& feed);
  // `source` ties it to one reading, since another release may rewrite only the rest of an entry.
  std::uint32_t of(const Item& item, std::uint32_t source) const;

 private:
  std::uint32_t inherited_;
};

std::uint32_t seconds_of(Time time);

}  // namespace serene
