#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/feed/feed.hpp"
#include "util/fields.hpp"
#include "util/time.hpp"

// Decides which items of a feed are news, however the publisher treats its GUIDs.
namespace serene {

// Hashes by which an item is recognised again. Zero stands for a missing value.
struct Fingerprint {
  std::uint64_t id = 0;
  std::uint32_t link = 0;
  std::uint32_t title = 0;
  std::uint32_t body = 0;
  std::uint32_t date = 0;  // not a hash: seconds since 1970
  std::uint32_t page = 0;  // the link without its query
  SERENE_RECORD(id, link, title, body, date, page)
};

struct SeenEntry {
  std::string key;
  std::string revision;
  bool listed = false;  // by the latest document
  Fingerprint fingerprint;
  std::uint32_t revision_version = 1;  // which of the revision rules made it, from 1
  bool just_moved = false;             // its link changed when it was last seen
  SERENE_RECORD(key, revision, listed, fingerprint, revision_version, just_moved)
};

// All that is remembered about one feed's entries.
struct Seen {
  // The listed ones in document order, then the others, most recently listed first.
  std::vector<SeenEntry> entries;
  // The span of dates of the entries of which not even a trace is kept.
  std::uint32_t forgotten_from = 0;
  std::uint32_t forgotten_until = 0;
  std::uint32_t longest_listing = 0;
  std::vector<std::uint64_t> traces;  // of the entries that left the list, sorted
  // The GUIDs or links that an import said are known. They serve for the first document only.
  std::vector<std::string> known_ids;
  SERENE_RECORD(entries, forgotten_from, forgotten_until, longest_listing, traces, known_ids)
};

enum class Novelty : std::uint8_t { none, added, updated };

struct ItemMatch {
  std::size_t item = 0;  // an index into ParsedFeed::items
  std::string key;
  std::string revision;
  Novelty novelty = Novelty::none;
  // The previous document did not list it, so its body must be stored even if it is no news.
  bool newly_listed = false;
  bool outdated = false;         // an older release stored it, which read less of it
  std::string cause;             // of its novelty
  bool maybe_forgotten = false;  // it is dated among the entries of which no trace is kept
};

struct EntryMatches {
  Seen seen;
  std::vector<ItemMatch> by_item;  // one for each distinct item, in document order
  std::vector<std::string>
      delisted;                      // the keys that the previous document listed and this does not
  std::optional<Time> oldest_known;  // the date of the oldest item among an import's `known_ids`
};

// Hashes what counts as an item's content. `body` is its hash_of_body.
using RevisionRule = std::uint64_t (*)(const Item& item, std::uint64_t body);

// Every rule that a release has used, oldest first.
std::span<const RevisionRule> revision_rules();

// Pure, and linear in the size of its input.
EntryMatches match_entries(const Seen& before, const ParsedFeed& feed, Time now,
                           std::span<const RevisionRule> rules = revision_rules());

}  // namespace serene
