#include "formats/feed/feed.hpp"

#include <fmt/core.h>

#include "formats/feed/limits.hpp"
#include "formats/feed/readers.hpp"
#include "formats/html/page.hpp"
#include "formats/text/charset.hpp"
#include "formats/text/cleanup.hpp"
#include "formats/text/scan.hpp"
#include "model/promises.hpp"
#include "util/text.hpp"

namespace serene {
namespace {

// Turns each item's element into an Item as soon as it is complete.
struct ItemSink : ElementSink {
  explicit ItemSink(BaseUrl url) : feed_url{std::move(url)} {}

  void restart() override { feed = {}; }

  Result<bool> take(std::span<XmlElement* const> path) override {
    items_before = feed.items.size();
    const auto& root = path.front()->name;
    if (root == "feed") return take_atom_entry(path, feed_url, feed);
    return root == "rss" || root == "rdf" ? take_rss_item(path, feed_url, feed) : false;
  }

  void note_written(std::string_view bytes, std::uint64_t setting) override {
    if (feed.items.size() != items_before + 1) return;
    feed.items.back().written = stable_hash(bytes);
    feed.items.back().setting = setting;
  }

  BaseUrl feed_url;
  ParsedFeed feed;
  std::size_t items_before = 0;  // the latest element
};

// What RSS offers a publisher who cannot send a 301.
Error redirect_in(const XmlElement& root) {
  const auto target = Url::parse(root.text_of("newlocation"));
  if (!target) return {ErrorCode::not_a_feed, "it is a <redirect> without a URL"};
  return {.code = ErrorCode::not_a_feed,
          .message = "it says that the feed has moved",
          .candidates = {target->text()},
          .feeds = {{target->text(), {}, std::string{moved_feed}}}};
}

Result<ParsedFeed> read_xml_feed(std::string_view text, const BaseUrl& feed_url) {
  ItemSink items{feed_url};
  auto document = parse_xml(text, feed_url, &items);
  if (!document) return fail(document.error());
  const auto& root = document->root;
  if (root.name == "opml") {
    return fail(ErrorCode::not_a_feed, "it is an OPML list of feeds, which `import` reads");
  }
  if (root.name == "redirect") return fail(redirect_in(root));
  if (!is_one_of(root.name, {"rss", "rdf", "feed", "entry"})) {
    return fail(ErrorCode::not_a_feed,
                fmt::format("it is XML whose root is <{}>", printable(root.name.substr(0, 40))));
  }
  const bool is_atom = root.name == "feed" || root.name == "entry";
  const bool has_heirs = !items.feed.items.empty();
  if (has_heirs) items.feed.items.push_back({.feed_url = feed_url, .podcast = Podcast{}});
  auto feed = (is_atom ? read_atom : read_rss)(root, feed_url, std::move(items.feed));
  if (!feed) return feed;
  feed->warnings = std::move(document->warnings);
  if (has_heirs) {
    feed->inherited = std::move(feed->items.back());
    feed->items.pop_back();
  }
  return feed;
}

Result<ParsedFeed> read_any_format(std::string bytes, std::string_view url,
                                   std::string_view content_type) {
  if (bytes.size() > promised::feed_bytes) {
    return fail(ErrorCode::too_large,
                fmt::format("it is over {} MB", promised::feed_bytes / 1'000'000));
  }
  if (bytes.starts_with("\x1F\x8B")) {
    return fail(ErrorCode::not_a_feed, "it is gzip data that no Content-Encoding announced");
  }
  const auto size = bytes.size();
  const auto charset = charset_of(bytes, content_type);
  auto text = to_utf8(std::move(bytes), content_type);
  const auto content = without_padding(text);
  if (content.empty()) return fail(ErrorCode::not_a_feed, "it is empty");
  const bool damaged = text.size() != size && contains(text, replacement_character);
  const bool is_json = content.starts_with('{');
  if (is_json) text.erase(0, content.data() - text.data()).resize(content.size());
  auto feed =
      is_json ? read_json_feed(std::move(text), base_url(url)) : read_xml_feed(text, base_url(url));
  if (feed && charset != "UTF-8") {
    for (auto& item : feed->items) {
      item.misread_by_first_release |= charset == "Big5-HKSCS";
      item.written = 0;
    }
  }
  if (feed && apply_limits(*feed))
    feed->warnings.emplace_back("its title or one of its own URLs is too long to be kept whole");
  if (feed && damaged) feed->warnings.push_back("some bytes are not valid " + charset);
  return feed;
}

bool is_html_page(std::string_view bytes) {
  const auto start = lower_case(bytes.substr(0, 4096));
  for (const auto* feed_root : {"<rss", "<feed ", "<feed>", "<rdf:rdf", "<opml"}) {
    if (start.find(feed_root) < start.find("<html")) return false;
  }
  return contains(start, "<html") || contains(start, "<!doctype html") ||
         contains(start, "<head") || contains(start, "<body") || contains(start, "<link ") ||
         contains(start, "<meta ");
}

}  // namespace

Result<ParsedFeed> parse_feed(std::string bytes, std::string_view url,
                              std::string_view content_type, const Headers& links) {
  const auto start = bytes.substr(0, promised::page_bytes);
  auto feed = read_any_format(std::move(bytes), url, content_type);
  if (feed) return feed;
  auto error = std::move(feed.error());
  const bool is_page = is_html_page(start);
  if (is_page) error = {ErrorCode::not_a_feed, "it is an HTML page"};
  if (error.code == ErrorCode::not_a_feed && error.feeds.empty()) {
    error.feeds = announced_feeds(is_page ? start : "", url, content_type, links);
    for (const auto& announced : error.feeds) error.candidates.push_back(announced.url);
  }
  const bool too_large = error.code == ErrorCode::too_large;
  error.message.insert(0, too_large ? "the feed is too large: " : "not a feed: ");
  return fail(std::move(error));
}

}  // namespace serene
