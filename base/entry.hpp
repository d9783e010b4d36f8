#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "base/time.hpp"

namespace serene {

struct Enclosure {
  std::string url;
  OptionalText type;
  std::optional<std::uint64_t> length;
  SERENE_RECORD(url, type, length)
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
  SERENE_RECORD(key, revision, id, url, title, author, published, updated, summary, content_html,
                image_url, enclosures)

  static constexpr auto member_docs = std::to_array<MemberDoc>({
      {"key", "Names the entry within its feed, for good."},
      {"revision", "A hash of its content."},
      {"id", "The publisher's own."},
      {"title", "Plain text."},
      {"author", "Plain text."},
      {"summary", "Plain text."},
      {"content_html", "Sanitised."},
  });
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
         entry.summary.size() + entry.content_html.size() + entry.enclosures.size() * 200;
}

}  // namespace serene
