#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <utility>

#include "formats/feed/feed.hpp"

namespace serene {

// Each is an input and what must come of it.
using Cases = std::initializer_list<std::pair<std::string, std::string>>;

constexpr std::string_view sample_url = "https://feeds.test/blog/feed.xml";

inline std::string rss(const std::string& channel) {
  return "<rss version='2.0'><channel>" + channel + "</channel></rss>";
}

inline std::string atom(const std::string& feed) {
  return "<feed xmlns='http://www.w3.org/2005/Atom'>" + feed + "</feed>";
}

inline ParsedFeed feed_in(std::string_view bytes, std::string_view content_type = "") {
  return value_or_throw(parse_feed(std::string{bytes}, sample_url, content_type));
}

inline Entry first_entry(std::string_view bytes) {
  return entries_of(feed_in(bytes)).at(0);
}

inline Entry rss_entry(const std::string& item) {
  return first_entry(rss("<item>" + item + "</item>"));
}

inline std::string shown(const std::optional<Time>& time) {
  return time ? to_rfc3339(*time) : "null";
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  for (std::size_t count = 0; count < times; ++count) result += text;
  return result;
}

}  // namespace serene
