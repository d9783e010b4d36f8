#include <set>

#include "formats/identity/edits.hpp"
#include "formats/identity/skim.hpp"
#include "formats/lists/subscriptions.hpp"
#include "formats/text/scan.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"
#include "util/codec.hpp"

namespace serene::fuzz {
namespace {

constexpr Time now = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};
constexpr std::string_view feed_url = "https://feeds.test/blog/feed.xml";

bool is_magnet_link(std::string_view url) {
  return url.starts_with("magnet:?") && is_one_line(url);
}

void check_entry(const Entry& entry) {
  require(is_utf8(entry.id), "an ID is UTF-8", entry.id);
  for (const auto& text : {entry.title, entry.author, entry.summary}) {
    require(is_one_line(text), "plain text is one line", text);
  }
  require(is_link_or_missing(entry.image_url), "an image's URL is absolute", entry.image_url);
  require(is_magnet_link(entry.url) || is_link_or_missing(entry.url), "a link is absolute",
          entry.url);
  for (const auto& file : entry.enclosures) {
    require(!file.url.empty() && (is_magnet_link(file.url) || is_link_or_missing(file.url)),
            "an enclosure has a URL", file.url);
    require(is_utf8(file.type), "an enclosure's type is UTF-8", file.type);
  }
  require(is_safe_html(entry.content_html), "content is safe to show", entry.content_html);
}

void check_feed(const ParsedFeed& feed) {
  require(is_one_line(feed.title), "a feed's title is one line", feed.title);
  for (const auto& url : {feed.site_url, feed.icon_url}) {
    require(is_link_or_missing(url), "a feed's URLs are absolute", url);
  }
  require(feed.hints.interval >= 0ms && feed.hints.interval <= 365 * one_day, "hints are bounded");
  for (const auto& entry : entries_of(feed)) check_entry(entry);
}

std::set<std::string> listed_keys(const Seen& seen) {
  std::set<std::string> all;
  std::set<std::string> listed;
  for (const auto& entry : seen.entries) {
    require(all.insert(entry.key).second, "no two entries share a key", entry.key);
    if (entry.listed) listed.insert(entry.key);
  }
  return listed;
}

Seen checked_poll(const Seen& before, ParsedFeed parsed) {
  auto matched = match_feed(std::move(parsed), before, {now});
  const auto& feed = matched.feed;
  auto& poll = matched.matches;
  auto stored = listed_keys(before);
  for (const auto& key : poll.delisted) require(stored.erase(key) == 1, "only the listed leave");
  auto seen = poll.seen.entries.begin();
  for (const auto& match : poll.by_item) {
    require(!stored.insert(seen->key).second || !match.unchanged, "each is stored");
    auto entry = to_entry(feed.items[match.item], seen->key, {});
    note_version(*seen++, entry, match, 0);
  }
  require(stored == listed_keys(poll.seen), "the stored entries are the listed ones");

  const auto repeat = match_entries(poll.seen, feed, {now});
  require(repeat.delisted.empty(), "a repeated document loses no entry");
  for (const auto& match : repeat.by_item)
    require(!match.is_new, "a repeated document has no news", match.cause);
  return std::move(poll.seen);
}

void check_skimming(std::string_view body, const Seen& before) {
  const auto skimmed = skim_feed(body, feed_url, "", before, {now});
  if (!skimmed) return;
  auto feed = parse_feed(std::string{body}, feed_url, "");
  require(feed && encode(match_feed(std::move(*feed), before, {now}).matches.seen) ==
                      encode(skimmed->matches.seen),
          "skimming a document gives what reading it does");
}

void check_refusal(const Error& error) {
  require(error.code == ErrorCode::not_a_feed || error.code == ErrorCode::too_large,
          "a refusal has one of two codes", name_of(error.code));
  require(is_one_line(error.message), "a refusal is one line", error.message);
  for (const auto& url : error.candidates) {
    require(!url.empty() && is_link_or_missing(url), "a candidate is a URL", url);
  }
}

void check_subscriptions(std::string_view bytes) {
  for (const auto& listed : parse_subscriptions(bytes).value_or(std::vector<ListedUrl>{})) {
    require(listed.line > 0 && is_utf8(listed.text), "a listed URL has a line", listed.text);
    const auto url = Url::from_pasted(listed.text);
    if (!url) continue;
    const auto again =
        parse_subscriptions(opml_start() + opml_outline(url->text(), listed.text, "") + opml_end());
    require(again && again->size() == 1 && again->front().text == url->text(),
            "what is exported is imported as it was", url->text());
  }
}

}  // namespace

// The input is one feed's bodies at successive polls, with a line of "====" between them.
void feed_target(std::string_view bytes) {
  Seen seen;
  do {
    const auto body = take_through(bytes, "\n====\n");
    check_skimming(body, seen);
    auto feed = parse_feed(std::string{body}, feed_url, "");
    if (feed) {
      check_feed(*feed);
      seen = checked_poll(seen, std::move(*feed));
    } else {
      check_refusal(feed.error());
      check_subscriptions(body);
    }
  } while (!bytes.empty());
}

}  // namespace serene::fuzz
