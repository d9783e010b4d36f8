#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/feed/websub_links.hpp"
#include "formats/text/links.hpp"
#include "model/entry.hpp"
#include "util/error.hpp"

namespace serene {

// Text as the publisher wrote it, which is not safe to show.
struct RawText {
  enum class Kind : std::uint8_t {
    plain,
    html,
    undeclared,  // RSS does not say whether a title is HTML
  };
  std::string text;
  Kind kind = Kind::plain;
  BaseUrl base;  // from xml:base, if there is one
  bool operator==(const RawText&) const = default;
};

// An entry before the costly work of sanitising. URLs are absolute; "" is a missing value.
struct Item {
  std::string id;
  std::string url;
  RawText title;
  std::string author;
  std::optional<Time> published;
  std::optional<Time> updated;
  RawText summary;
  RawText content;
  std::string image_url;  // only one that the feed declares
  std::vector<Enclosure> enclosures;
  BaseUrl feed_url;
  std::vector<std::string> tags;
  std::vector<Author> authors;
  std::string language;
  std::string comments_url;
  std::string external_url;
  std::optional<Podcast> podcast;
  // Release 0.1.0 read its link, author, image, enclosures or characters otherwise, which must not
  // look like an edit.
  bool misread_by_first_release = false;
  bool has_time_of_day = false;     // its date is written with one, other than midnight
  bool image_is_small = false;      // so `image_url` serves only if there is no other
  std::vector<Enclosure> pictures;  // of Media RSS, if there are several
  // Hashes of its bytes in an XML document, and of what gives those their meaning. Zero if unknown.
  std::uint64_t written = 0;
  std::uint64_t setting = 0;
  // It was not read, and stands for the entry at this index of the feed's Seen.
  std::optional<std::size_t> stands_for;
};

struct ParsedFeed {
  std::string format;  // "rss", "rdf", "atom" or "json"
  std::string title;
  std::string site_url;
  std::string icon_url;
  PollHints hints;
  std::vector<Item> items;
  std::vector<std::string> warnings;
  WebSubLinks websub;
  FeedDetails details;
  std::string new_url;  // where the feed says that it has moved
  Item inherited;  // what an item of an XML document gets from the feed, if it has nothing itself
};

// The type of an AnnouncedFeed that has taken the place of the one that was asked for.
constexpr std::string_view moved_feed = "redirect";

// Reads RSS, Atom or JSON Feed. The bytes decide which; `content_type` only supplies a charset.
// `url` is where the bytes came from, after redirects. Fails with not_a_feed, for a truncated body
// too, or with too_large. The error lists the feeds that an HTML page announces, or the one
// that a <redirect> names.
// `links` are its Link headers. It takes the bytes, so as to free them as soon as it can.
Result<ParsedFeed> parse_feed(std::string bytes, std::string_view url,
                              std::string_view content_type, const Headers& links = {});

// The costly step: sanitises, makes plain text and finds the image. Leaves the revision empty.
Entry to_entry(const Item& item, std::string key, std::span<const std::string> embed_hosts);

// Every distinct entry in document order, with the key and revision that a first poll gives it.
std::vector<Entry> entries_of(const ParsedFeed& feed,
                              std::span<const std::string> embed_hosts = {});

}  // namespace serene
