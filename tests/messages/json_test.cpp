#include <gmock/gmock.h>

#include "messages/commands/events.hpp"
#include "messages/json.hpp"

namespace serene {
namespace {

TEST(JsonShape, AnEntryHasEveryFieldAndNullForWhatIsMissing) {
  EXPECT_EQ(dump(json_of(Entry{.key = "k", .revision = "r", .enclosures = {{.url = "e"}}})),
            R"({"key":"k","revision":"r","id":null,"url":null,"title":null,"author":null,)"
            R"("published":null,"updated":null,"summary":null,"content_html":null,)"
            R"("image_url":null,"enclosures":[{"url":"e","type":null,"length":null}],)"
            R"("tags":[],"authors":[],"language":null,"comments_url":null,"external_url":null,)"
            R"("podcast":null,"content_raw":null})");
  const Entry full{
      "k",      "r",          "i",
      "u",      "t",          "a",
      Time{1s}, Time{2s},     "s",
      "c",      "m",          {{"e", "y", 3}},
      {"g"},    {{"n", "p"}}, "l",
      "d",      "x",          Podcast{1, 2, 3, true, "h", {{"u", "y", "l"}}, {{1.5, "c"}}}};
  EXPECT_EQ(
      dump(json_of(full)),
      R"({"key":"k","revision":"r","id":"i","url":"u","title":"t","author":"a",)"
      R"("published":"1970-01-01T00:00:01Z","updated":"1970-01-01T00:00:02Z","summary":"s",)"
      R"("content_html":"c","image_url":"m","enclosures":[{"url":"e","type":"y","length":3}],)"
      R"("tags":["g"],"authors":[{"name":"n","url":"p"}],"language":"l","comments_url":"d",)"
      R"("external_url":"x","podcast":{"duration_seconds":1,"episode":2,"season":3,"explicit":true,)"
      R"("chapters_url":"h","transcripts":[{"url":"u","type":"y","language":"l"}],)"
      R"("chapters":[{"start_seconds":1.5,"title":"c"}]},"content_raw":null})");
}

TEST(JsonShape, AnEventHasTheFieldsOfItsType) {
  using enum Event::Type;
  const auto shown = [](Event::Type type) {
    auto json =
        json_of(Event{Time{}, type, "f", Entry{.key = "k"}, "e", "u", "m", FeedStatus::gone});
    EXPECT_EQ(json["at"], "1970-01-01T00:00:00Z");
    EXPECT_EQ(json["feed_url"], "f");
    json.erase("at");
    json.erase("feed_url");
    if (json.contains("entry")) json["entry"] = Json(json["entry"]["key"]);
    return dump(json);
  };
  EXPECT_EQ(shown(new_entry),
            R"({"type":"entry","change":"new","entry":"k","backfill":false,"cause":null})");
  EXPECT_EQ(shown(updated_entry),
            R"({"type":"entry","change":"updated","entry":"k","backfill":false,"cause":null})");
  EXPECT_EQ(shown(image), R"({"type":"image","entry_key":"e","image_url":"u"})");
  EXPECT_EQ(shown(icon), R"({"type":"icon","icon_url":"u","media_type":"m"})");
  EXPECT_EQ(shown(feed),
            R"({"type":"feed","status":"gone","fetch_url":"u","feed":null,"changed":[]})");
}

TEST(JsonShape, AnErrorIsOneLineOfUtf8WithAPublicCode) {
  EXPECT_EQ(dump(json_of(Error{ErrorCode::out_of_reach, "a\n\xFF", Time{}})),
            R"({"code":"unavailable","message":"a\n�","retry_at":"1970-01-01T00:00:00Z"})");
  EXPECT_EQ(dump(json_of(Error{ErrorCode::not_a_feed, "m"})),
            R"({"code":"not_a_feed","message":"m","candidates":[],"feeds":[]})");
}

TEST(Json, WhatANewerReleaseHasAddedIsShownAsUnknown) {
  EXPECT_EQ(dump(json_of(Event{.type = Event::Type{99}, .feed_url = "f"})),
            R"({"type":"unknown","at":"1970-01-01T00:00:00Z","feed_url":"f"})");
  EXPECT_EQ(json_of(FeedStatus{99}), "unknown");
  EXPECT_EQ(json_of(Error{ErrorCode{99}, "m"})["code"], "unknown");
}

}  // namespace

}  // namespace serene
