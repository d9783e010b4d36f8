#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "base/time.hpp"

namespace serene {

// In these types an empty string is a missing value, and appears as null in JSON.

struct Enclosure {
  std::string url;
  std::string type;
  std::optional<std::uint64_t> length;
  SERENE_RECORD(url, type, length)
};

// One item of a feed, whatever the feed's format. All text is valid UTF-8.
struct Entry {
  std::string key;       // ours, lasting, and the same on every node
  std::string revision;  // a hash of the content
  std::string id;        // the publisher's
  std::string url;
  std::string title;
  std::string author;
  std::optional<Time> published;
  std::optional<Time> updated;
  std::string summary;
  std::string content_html;
  std::string image_url;
  std::vector<Enclosure> enclosures;
  SERENE_RECORD(key, revision, id, url, title, author, published, updated, summary, content_html,
                image_url, enclosures)
};

// What a feed says about how often to poll it.
struct PollHints {
  Duration interval{};           // from ttl or sy:updatePeriod; zero when it gives neither
  std::uint32_t skip_hours = 0;  // bit n: hour n, UTC
  std::uint8_t skip_days = 0;    // bit 0: Sunday
  SERENE_RECORD(interval, skip_hours, skip_days)
};

}  // namespace serene
