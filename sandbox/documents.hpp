#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/identity/edits.hpp"
#include "model/mirror.hpp"
#include "model/purposes.hpp"

// The work of a parser, as plain functions of bytes.
namespace serene {

// What to read in a publisher's bytes, which travel beside it.
struct ParseJob {
  Resource resource = Resource::feed;
  std::string url;  // where the bytes came from, after redirects
  std::string content_type;
  std::string agent;         // robots.txt: the bot's name
  std::string seen;          // a feed: its Seen, encoded as it is stored; empty if there is none
  bool with_entries = true;  // a feed: false to get only its summary
  PollTime poll;
  std::vector<std::string> embed_hosts;
  bool is_first = false;           // a feed: no document of it is stored
  std::optional<Time> news_after;  // these two as in FeedRecord
  bool rebuilt = false;
  // A feed whose last document was stored only in part: the revision of each stored entry, by key.
  std::map<std::string, std::string> stored;
  Headers links;               // the response's Link headers
  bool with_raw = false;       // a feed: its entries get `content_raw`
  bool with_document = false;  // a feed: its summary gets `document`
  SERENE_FIELDS(resource, url, content_type, agent, seen, with_entries, poll, embed_hosts, is_first,
                news_after, rebuilt, stored, links, with_raw, with_document)
};

struct FeedSummary {
  std::string format;
  std::string title;
  std::string site_url;
  std::string icon_url;
  PollHints hints;
  std::vector<std::string> warnings;
  std::size_t items = 0;
  std::optional<Time> newest;  // only without entries
  std::string seen;            // the Seen to store, encoded
  std::vector<std::string>
      delisted;  // the keys that the previous document listed and this does not
  WebSubLinks websub;
  FeedDetails details;
  std::string new_url;
  SettledEdits settled;
  std::optional<MirroredDocument> document;
  SERENE_FIELDS(format, title, site_url, icon_url, hints, warnings, items, newest, seen, delisted,
                websub, details, new_url, settled, document)
};

enum class Novelty : std::uint8_t { none, added, updated };

// An entry that has changed in any way, or that the previous document did not list.
struct EntryToStore {
  Novelty novelty = Novelty::none;
  Entry entry;
  bool text_left_out = false;  // it passed `largest_entry_text`
  std::string cause;
  bool shortened = false;  // another field passed its limit
  bool backfill = false;
  bool announced = false;  // already, by a document that was stored only in part
  SERENE_FIELDS(novelty, entry, text_left_out, cause, shortened, backfill, announced)
};

constexpr std::size_t largest_entry_text = 8'000'000;

// A feed comes in parts of about 2 MB, in document order. Most feeds have only one.
struct FeedPart {
  std::vector<EntryToStore> entries;
  std::optional<FeedSummary> summary;  // in the last part
  SERENE_FIELDS(entries, summary)
};

// Which of a document's new entries are no news.
struct Backfill {
  Time before = Time::min();
  bool undated = false;
};

// Does one job, a part at a time. A part is an encoded Result: of a FeedPart for a feed, of the
// URL of its og:image for a page, and of RobotsRules for a robots.txt.
class Document {
 public:
  Document(const ParseJob& job, std::string body);

  std::string next_part();
  bool has_more() const { return has_more_; }

 private:
  Result<Nothing> read_feed(const ParseJob& job, std::string body);

  bool is_stored_otherwise(const SeenEntry& entry) const;
  EntryToStore make_entry(const ItemMatch& match, SeenEntry& seen);
  FeedSummary conclude();

  std::optional<std::string> only_part_;  // for all but a feed that could be read
  std::vector<Item> items_;
  std::vector<std::string> embed_hosts_;
  bool with_raw_ = false;
  std::optional<EntryMatches> matches_;
  std::map<std::string, std::string> stored_;
  Backfill backfill_;
  std::uint32_t poll_ = 0;
  std::size_t next_match_ = 0;
  FeedSummary summary_;
  bool has_more_ = true;
};

}  // namespace serene
