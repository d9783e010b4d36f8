#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "util/fields.hpp"
#include "util/time.hpp"

// What is remembered of a feed's entries. It is stored as one record.
namespace serene {

// Hashes by which an item is recognised again. Zero stands for a missing value.
struct Fingerprint {
  std::uint64_t id = 0;
  std::uint32_t link = 0;
  std::uint32_t title = 0;
  std::uint32_t body = 0;
  std::uint32_t date = 0;   // not a hash: seconds since 1970
  std::uint32_t page = 0;   // the link without its query
  std::uint32_t path = 0;   // the link without its host
  std::uint32_t stem = 0;   // the link without its digits
  std::uint32_t words = 0;  // the body without its markup
  SERENE_RECORD(id, link, title, body, date, page, path, stem, words)
};

// The parts of an entry that a person could see or follow. Stored by number: append only.
enum class Aspect : std::uint8_t { words, text, targets, files, page, query, signatures, date };
constexpr std::size_t aspect_count = 8;

// An aspect that has changed lately.
struct Churn {
  Aspect aspect{};
  std::uint32_t announced = 0;        // its hash in the latest event
  std::vector<std::uint32_t> former;  // its last few hashes
  std::uint32_t changes = 0;          // in a row
  std::uint32_t poll = 0;             // that found the latest
  bool alternates = false;            // that one brought a former version back
  SERENE_RECORD(aspect, announced, former, changes, poll, alternates)
};

// With an entry's fingerprint, this is all that matching needs of an item whose bytes are the same.
struct ItemBytes {
  std::uint64_t bytes = 0;    // these three are hashes
  std::uint32_t setting = 0;  // of all else in the document that bears on the item
  std::uint64_t content = 0;  // these as in Candidate
  bool timed = false;
  bool has_dated_link = false;
  bool misread_by_first_release = false;
  SERENE_RECORD(bytes, setting, content, timed, has_dated_link, misread_by_first_release)
};

struct SeenEntry {
  std::string key;
  std::string revision;
  bool listed = false;  // by the latest document
  Fingerprint fingerprint;
  std::uint32_t revision_version = 1;
  // It has been matched on weak evidence. Before version 3, its link had just changed.
  bool corrected = false;
  std::uint32_t source = 0;         // a hash of the item as it was written
  std::vector<std::uint32_t> look;  // a hash for each Aspect
  std::vector<Churn> churn;
  std::optional<ItemBytes> written;  // while it is listed
  SERENE_RECORD(key, revision, listed, fingerprint, revision_version, corrected, source, look,
                churn, written)
};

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
  std::optional<Time> known_until;  // likewise: so are the entries dated up to then
  SERENE_RECORD(entries, forgotten_from, forgotten_until, longest_listing, traces, known_ids,
                known_until)
};

}  // namespace serene
