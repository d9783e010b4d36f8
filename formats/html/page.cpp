#include "formats/html/page.hpp"

#include <algorithm>

#include "formats/feed/limits.hpp"
#include "formats/html/html_tree.hpp"
#include "formats/http/link_header.hpp"
#include "formats/text/charset.hpp"
#include "formats/text/cleanup.hpp"
#include "formats/text/links.hpp"
#include "formats/text/markup.hpp"
#include "formats/text/scan.hpp"
#include "util/text.hpp"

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

// The page's <meta>, <link> and <base> tags. A tree of all the rest would be slow to build, and its
// scripts, or XHTML's <title/>, could hide them.
std::string tags_in(std::string_view page) {
  const auto lower = lower_case(page);
  std::string tags;
  for (std::string_view rest = lower; contains(rest, "<");) {
    take_through(rest, "<");
    const auto start = lower.size() - rest.size() - 1;
    if (rest.starts_with("!--")) {
      take_through(rest, "-->");
      continue;
    }
    if (rest.empty() || !is_letter(rest.front())) continue;
    const std::string name{take_while(
        rest, [](char letter) { return !is_space(letter) && letter != '>' && letter != '/'; })};
    take_attributes(rest);
    if (!take(rest, ">")) break;
    const auto tag = page.substr(start, lower.size() - rest.size() - start);
    if (is_one_of(name, {"meta", "link", "base"})) tags += tag;
    if (is_one_of(name, {"script", "style", "title", "textarea"}) && !tag.ends_with("/>"))
      take_through(rest, "</" + name);
  }
  return tags;
}

// Those elements, read with regard to its charset and its <base>.
class PageTags {
 public:
  PageTags(std::string_view bytes, std::string_view page_url, std::string_view content_type)
      : tree_{tags_in(CharsetDecoder{page_charset_of(bytes, content_type)}.decode(bytes, true))},
        base_{base_url(page_url)} {}

  // In the page's order, until `visit` gives false.
  void for_each(const auto& visit) {
    bool has_base = false;
    for (const auto& head_or_body : tree_.root().children()) {
      for (const auto& tag : head_or_body.children()) {
        if (tag.name() == "base" && tag.has("href") && !std::exchange(has_base, true))
          base_ = base_url(tag.attribute("href"), base_);
        if (is_one_of(tag.name(), {"meta", "link"}) && !visit(tag)) return;
      }
    }
  }

  std::string link_to(std::string_view reference) const {
    if (contains(reference, replacement_character)) return {};
    auto url = in_normal_form(absolute_url(reference, base_));
    if (url.size() > longest_link) url.clear();
    return url;
  }

 private:
  HtmlTree tree_;
  BaseUrl base_;
};

// WordPress announces its API in the same way.
bool is_api(std::string_view url) {
  return contains(url, "/wp-json") || contains(url, "rest_route=") ||
         contains(lower_case(url), "oembed");
}

bool has_general_type(const AnnouncedFeed& feed) {
  return is_one_of(feed.type, {"application/json", "application/xml", "text/xml"});
}

bool is_feed(std::string_view relation, const AnnouncedFeed& link) {
  const bool has_feed_type = is_one_of(link.type, {"application/rss+xml", "application/atom+xml",
                                                   "application/rdf+xml", "application/feed+json"});
  return has_word(relation, {"feed"}) ||
         (has_word(relation, {"alternate"}) &&
          (has_feed_type || (has_general_type(link) && !is_api(link.url))));
}

// A template with no picture to put in gives the site's address, the page's, or the first twice.
bool may_be_picture(const std::string& image, std::string_view page_url) {
  const auto url = Url::parse(image);
  if (!url || url->target() == "/" || url->text() == page_url) return false;
  const auto path = url->path();
  const auto name = lower_case(path.substr(path.rfind('/') + 1));
  const bool is_doubled = url->host().ends_with("http") || url->host().ends_with("https") ||
                          path.starts_with("/" + url->origin());
  return !is_doubled && !is_one_of(name, {"undefined", "null", "none", "false"});
}

// A static site has no other way to redirect: <meta http-equiv=refresh content="0; url=/new.xml">.
std::string_view refresh_target(const HtmlNode& meta) {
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

std::string label_in(std::string_view text) {
  constexpr std::size_t longest = 500;
  return text.size() > longest ? "" : on_one_line(text);
}

}  // namespace

PageImages find_images(std::string_view bytes, std::string_view page_url,
                       std::string_view content_type) {
  PageImages found;
  PageTags page{bytes, page_url, content_type};
  page.for_each([&](const HtmlNode& tag) {
    const auto names = [&tag](std::initializer_list<std::string_view> words) {
      return tag.name() == "meta" &&
             (has_word(tag.attribute("property"), words) || has_word(tag.attribute("name"), words));
    };
    const auto picture = [&] {
      auto url = page.link_to(tag.attribute("content"));
      return may_be_picture(url, page_url) ? url : "";
    };
    if (names({"og:image", "og:image:url", "og:image:secure_url"})) {
      found.og_image = picture();
    } else if (found.twitter_image.empty() && names({"twitter:image", "twitter:image:src"})) {
      found.twitter_image = picture();
    }
    return found.og_image.empty();
  });
  return found;
}

std::vector<AnnouncedFeed> announced_feeds(std::string_view bytes, std::string_view page_url,
                                           std::string_view content_type, const Headers& headers) {
  constexpr std::size_t most_feeds = 50;
  std::vector<AnnouncedFeed> feeds;
  const auto offer = [&](std::string url, std::string_view relation, std::string_view title,
                         std::string_view type) {
    AnnouncedFeed link{std::move(url), label_in(title),
                       lower_case(label_in(take_through(type, ";")))};
    if (!link.url.empty() && is_feed(relation, link) &&
        std::ranges::count(feeds, link.url, &AnnouncedFeed::url) == 0 && feeds.size() < most_feeds)
      feeds.push_back(std::move(link));
    return feeds.size() < most_feeds;
  };
  PageTags page{bytes, page_url, content_type};
  page.for_each([&](const HtmlNode& tag) {
    if (tag.name() == "meta") return offer(page.link_to(refresh_target(tag)), "feed", "", "");
    return offer(page.link_to(tag.attribute("href")), tag.attribute("rel"), tag.attribute("title"),
                 tag.attribute("type"));
  });
  for (const auto& link : links_in(headers)) {
    auto url = absolute_url(link.target, base_url(page_url));
    if (url.size() <= longest_link) offer(std::move(url), link.relations, link.title, link.type);
  }
  std::ranges::stable_sort(feeds, {}, has_general_type);
  return feeds;
}

}  // namespace serene
