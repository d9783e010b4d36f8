#include "formats/feed/limits.hpp"

#include <gmock/gmock.h>

#include "formats/identity/identity.hpp"
#include "util/codec.hpp"

namespace serene {
namespace {

const std::string long_text(20'000, 'x');

TEST(Limits, EveryFieldOfAnEntryHasOne) {
  const auto& text = long_text;
  Entry entry{.id = text,
              .url = text,
              .title = text,
              .author = text,
              .image_url = text,
              .enclosures = {{text}, {"kept", text}},
              .tags = {text},
              .authors = {{text, text}},
              .comments_url = text,
              .external_url = text,
              .podcast = Podcast{.chapters_url = text, .transcripts = {{text}, {"kept", text}}}};
  EXPECT_TRUE(apply_limits(entry));
  const auto name = text.substr(0, 1000);
  EXPECT_EQ(entry.id.size(), 8192);
  EXPECT_EQ(encode(entry), encode(Entry{.id = entry.id,
                                        .title = text.substr(0, 10'000),
                                        .author = name,
                                        .enclosures = {{"kept"}},
                                        .tags = {name},
                                        .authors = {{name}},
                                        .podcast = Podcast{.transcripts = {{"kept"}}}}));
  EXPECT_FALSE(apply_limits(entry));
}

TEST(Limits, ATextIsCutBetweenCharacters) {
  EXPECT_EQ(cut_to("a€b", 3), "a");
  EXPECT_EQ(cut_to("a€b", 4), "a€");
}

TEST(Limits, AShortenedIdStillNamesItsItemAlone) {
  const ParsedFeed feed{.items = {{.id = long_text + "1"}, {.id = long_text + "2"}}};
  const auto entries = entries_of(feed);
  const auto matches = match_entries({.known_ids = {entries.at(0).id}}, feed, {});
  EXPECT_FALSE(matches.by_item.at(0).is_new);
  EXPECT_TRUE(matches.by_item.at(1).is_new);
}

}  // namespace
}  // namespace serene
