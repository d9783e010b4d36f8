#include "formats/page.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/charset.hpp"
#include "formats/html_parser.hpp"
#include "formats/limits.hpp"
#include "formats/links.hpp"
#include "formats/prose.hpp"
#include "formats/scan.hpp"

namespace serene {
namespace {

// Attributes such as rel and property hold a list of words.
bool has_word(std::string_view list, std::initializer_list<std::string_view> words) {
  while (!list.empty()) {
    take_while(list, is_space);
    const auto word = take_while(list, [](char letter) { return !is_space(letter); });
    if (is_one_of(lower_case(word), words)) return true;
  }
  return false;
}

// Reads the bytes of a page, minding its charset and its <base>.
class PageParser : public HtmlParser {
 public:
  PageParser(std::string_view page_url, std::string_view content_type)
      : base_{base_url(page_url)}, content_type_{content_type} {}

  void read_bytes(std::string_view bytes) {
    read(CharsetDecoder{page_charset_of(bytes, content_type_)}.decode(bytes, true));
  }

 protected:
  virtual void on_tag(const HtmlTag& tag) = 0;

  std::string link_to(std::string_view reference) const {
    if (contains(reference, replacement_character)) return {};
    auto url = in_normal_form(absolute_url(reference, base_));
    if (url.size() > longest_link) url.clear();
    return url;
  }

 private:
  void on_start(const HtmlTag& tag) final {
    if (tag.name == "base" && tag.has("href") && !has_base_) {
      base_ = base_url(tag.attribute("href"), base_);
      has_base_ = true;
    }
    on_tag(tag);
  }

  BaseUrl base_;
  bool has_base_ = false;
  std::string content_type_;
};

std::string_view announced_feed(const HtmlTag& tag) {
  if (tag.name != "link") return {};
  auto type = tag.attribute("type");
  const bool has_feed_type =
      has_word(take_through(type, ";"), {"application/rss+xml", "application/atom+xml",
                                         "application/rdf+xml", "application/feed+json"});
  const auto relation = tag.attribute("rel");
  const bool is_feed =
      has_word(relation, {"feed"}) || (has_feed_type && has_word(relation, {"alternate"}));
  return is_feed ? tag.attribute("href") : "";
}

// A static site has no other way to redirect: <meta http-equiv=refresh content="0; url=/new.xml">.
std::string_view refresh_target(const HtmlTag& meta) {
  if (!has_word(meta.attribute("http-equiv"), {"refresh"})) return {};
  auto rest = meta.attribute("content");
  take_while(rest,
             [](char letter) { return is_digit(letter) || is_space(letter) || letter == '.'; });
  take_while(rest, [](char letter) { return is_space(letter) || letter == ';' || letter == ','; });
  if (auto after = rest; equals_ignoring_case(trimmed(take_through(after, "=")), "url"))
    rest = trimmed(after);
  const auto quote = take_while(rest, is_quote);
  return quote.empty() ? rest : take_through(rest, quote);
}

class FeedLinkParser : public PageParser {
 public:
  using PageParser::PageParser;

  std::vector<AnnouncedFeed> feeds;

 private:
  void on_tag(const HtmlTag& tag) override {
    constexpr std::size_t most_feeds = 50;
    auto url = link_to(tag.name == "meta" ? refresh_target(tag) : announced_feed(tag));
    if (url.empty() || std::ranges::count(feeds, url, &AnnouncedFeed::url) > 0) return;
    constexpr std::size_t longest_label = 500;
    const auto label = [](std::string_view text) {
      return text.size() > longest_label ? "" : on_one_line(text);
    };
    auto type = tag.attribute("type");
    feeds.push_back({std::move(url), label(tag.attribute("title")),
                     lower_case(label(take_through(type, ";")))});
    if (feeds.size() == most_feeds) stop();
  }
};

struct ImageParser : PageParser {
  using PageParser::PageParser;

  void on_tag(const HtmlTag& tag) override {
    if (tag.name != "meta") return;
    const auto names = [&tag](std::initializer_list<std::string_view> words) {
      return has_word(tag.attribute("property"), words) || has_word(tag.attribute("name"), words);
    };
    if (names({"og:image", "og:image:url", "og:image:secure_url"})) {
      found.og_image = link_to(tag.attribute("content"));
      if (!found.og_image.empty()) stop();
    } else if (found.twitter_image.empty() && names({"twitter:image", "twitter:image:src"})) {
      found.twitter_image = link_to(tag.attribute("content"));
    }
  }

  PageImages found;
};

}  // namespace

PageImages find_images(std::string_view bytes, std::string_view page_url,
                       std::string_view content_type) {
  ImageParser parser{page_url, content_type};
  parser.read_bytes(bytes);
  return std::move(parser.found);
}

std::vector<AnnouncedFeed> announced_feeds(std::string_view bytes, std::string_view page_url,
                                           std::string_view content_type) {
  FeedLinkParser parser{page_url, content_type};
  parser.read_bytes(bytes);
  return std::move(parser.feeds);
}

}  // namespace serene
