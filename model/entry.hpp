#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "util/fields.hpp"
#include "util/time.hpp"

namespace serene {

struct Enclosure {
  std::string url;
  OptionalText type;
  std::optional<std::uint64_t> length;
  SERENE_RECORD(url, type, length)
};

struct Author {
  OptionalText name;
  OptionalText url;
  SERENE_RECORD(name, url)
};

struct Transcript {
  std::string url;
  OptionalText type;
  OptionalText language;
  SERENE_RECORD(url, type, language)
};

struct Chapter {
  double start_seconds = 0;
  OptionalText title;
  SERENE_RECORD(start_seconds, title)
};

struct Podcast {
  std::optional<std::uint64_t> duration_seconds;
  std::optional<std::uint64_t> episode;
  std::optional<std::uint64_t> season;
  std::optional<bool> explicit_;  // NOLINT(readability-identifier-naming): a keyword otherwise
  OptionalText chapters_url;
  std::vector<Transcript> transcripts;
  std::vector<Chapter> chapters;
  SERENE_RECORD(duration_seconds, episode, season, explicit_, chapters_url, transcripts, chapters)
};

// One item of a feed, whatever the feed's format, as it is stored and as programs see it. All text
// is valid UTF-8.
struct Entry {
  std::string key;       // ours, lasting, and the same on every node
  std::string revision;  // a hash of the content
  OptionalText id;       // the publisher's
  OptionalText url;
  OptionalText title;
  OptionalText author;
  std::optional<Time> published;
  std::optional<Time> updated;
  OptionalText summary;
  OptionalText content_html;
  OptionalText image_url;
  std::vector<Enclosure> enclosures;
  std::vector<std::string> tags;
  std::vector<Author> authors;
  OptionalText language;
  OptionalText comments_url;
  OptionalText external_url;
  std::optional<Podcast> podcast;
  OptionalText content_raw;
  SERENE_RECORD(key, revision, id, url, title, author, published, updated, summary, content_html,
                image_url, enclosures, tags, authors, language, comments_url, external_url, podcast,
                content_raw)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"key", "Names the entry within its feed, for good."},
      {"revision", "A hash of what a person could see or follow in it."},
      {"id", "The publisher's own."},
      {"title", "Plain text."},
      {"author", "Plain text."},
      {"summary", "Plain text."},
      {"content_html", "Sanitised."},
      {"content_raw",
       "The publisher's own HTML, which is not safe to show. Only with [content] raw."},
      {"tags", "Plain text."},
      {"language", "Its own, else the feed's."},
      {"external_url", "What a link blog or FeedBurner points to."},
  });
};

// What a feed says of itself, beside its title, site and icon.
struct FeedDetails {
  OptionalText description;  // plain text
  OptionalText language;
  OptionalText image_url;
  SERENE_RECORD(description, language, image_url)
};

// All that a preview shows of the feed itself.
struct FeedHeading {
  OptionalText title;
  OptionalText site_url;
  OptionalText icon_url;
  FeedDetails details;
  SERENE_RECORD(title, site_url, icon_url, details)
};

// What a feed says about how often to poll it.
struct PollHints {
  Duration interval{};           // from ttl or sy:updatePeriod; zero when it gives neither
  std::uint32_t skip_hours = 0;  // bit n: hour n, UTC
  std::uint8_t skip_days = 0;    // bit 0: Sunday
  SERENE_RECORD(interval, skip_hours, skip_days)
};

// For bounding how many entries are held at once.
inline std::size_t approximate_size(const Entry& entry) {
  return sizeof entry + entry.id.size() + entry.url.size() + entry.title.size() +
         entry.summary.size() + entry.content_html.size() + entry.content_raw.size() +
         (entry.enclosures.size() + entry.tags.size() + entry.authors.size() +
          (entry.podcast ? entry.podcast->chapters.size() : 0)) *
             200;
}

}  // namespace serene
