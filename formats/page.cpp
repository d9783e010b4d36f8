#include "formats/page.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/charset.hpp"
#include "formats/html_parser.hpp"
#include "formats/links.hpp"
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
    read(CharsetDecoder{page_charset_of(bytes, content_type_)}.decode(bytes, true), true);
  }

 protected:
  virtual void on_tag(const HtmlTag& tag) = 0;

  std::string link_to(std::string_view reference) const {
    if (contains(reference, replacement_character)) return {};
    return absolute_url(reference, base_);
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

class FeedLinkParser : public PageParser {
 public:
  using PageParser::PageParser;

  std::vector<std::string> feeds;

 private:
  void on_tag(const HtmlTag& tag) override {
    constexpr std::size_t most_feeds = 50;
    if (tag.name != "link") return;
    auto type = tag.attribute("type");
    const bool has_feed_type =
        has_word(take_through(type, ";"), {"application/rss+xml", "application/atom+xml",
                                           "application/rdf+xml", "application/feed+json"});
    const auto relation = tag.attribute("rel");
    if (!has_word(relation, {"feed"}) && !(has_feed_type && has_word(relation, {"alternate"}))) {
      return;
    }
    auto url = link_to(tag.attribute("href"));
    if (url.empty() || std::ranges::find(feeds, url) != feeds.end()) return;
    feeds.push_back(std::move(url));
    if (feeds.size() == most_feeds) stop();
  }
};

struct OgImageParser : PageParser {
  using PageParser::PageParser;

  void on_tag(const HtmlTag& tag) override {
    if (tag.name != "meta") return;
    const auto names_image = [&tag](std::string_view attribute) {
      return has_word(tag.attribute(attribute),
                      {"og:image", "og:image:url", "og:image:secure_url"});
    };
    if (!names_image("property") && !names_image("name")) return;
    image_url = link_to(tag.attribute("content"));
    if (!image_url.empty()) stop();
  }

  std::string image_url;
};

}  // namespace

std::string find_og_image(std::string_view bytes, std::string_view page_url,
                          std::string_view content_type) {
  OgImageParser parser{page_url, content_type};
  parser.read_bytes(bytes);
  return std::move(parser.image_url);
}

std::vector<std::string> announced_feeds(std::string_view bytes, std::string_view page_url,
                                         std::string_view content_type) {
  FeedLinkParser parser{page_url, content_type};
  parser.read_bytes(bytes);
  return std::move(parser.feeds);
}

}  // namespace serene
