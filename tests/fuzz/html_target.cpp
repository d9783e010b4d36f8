#include "formats/html/page.hpp"
#include "formats/html/page_scanner.hpp"
#include "formats/html/sanitiser.hpp"
#include "formats/http/image_type.hpp"
#include "formats/text/charset.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace serene::fuzz {
namespace {

constexpr std::string_view page_url = "https://site.test/posts/1";

void check_sanitiser(const RawText& raw) {
  const auto safe = sanitise(raw, page_url);
  require(is_safe_html(safe.html), "sanitised HTML is safe", safe.html);
  require(is_one_line(safe.text), "its text is one line", safe.text);
  require(is_link_or_missing(safe.image_url), "its image is a URL", safe.image_url);
  require(is_one_line(plain_text(raw)), "plain text is one line", raw.text);
}

bool passes_image(std::string_view bytes, std::size_t step) {
  PageScanner scanner;
  for (std::size_t at = 0; at < bytes.size(); at += step) {
    if (scanner.has_passed_image(bytes.substr(at, step))) return true;
  }
  return false;
}

}  // namespace

void html_target(std::string_view bytes) {
  const auto text = to_utf8(std::string{bytes}, "text/html; charset=utf-8");
  require(is_utf8(text), "decoded text is UTF-8", text);
  check_sanitiser({text, RawText::Kind::html});
  check_sanitiser({text, RawText::Kind::undeclared});

  const std::string image = find_images(bytes, page_url, "text/html").preview();
  require(is_link_or_missing(image), "og:image is a URL", image);
  require(passes_image(bytes, bytes.size()) == passes_image(bytes, 1 + bytes.size() % 61),
          "where reading stops does not depend on how the page arrives", image);
  for (const auto& feed : announced_feeds(bytes, page_url, "text/html")) {
    const auto& url = feed.url;
    require(is_one_line(feed.title), "an announced title is one line", feed.title);
    require(!url.empty() && is_link_or_missing(url), "an announced feed is a URL", url);
  }
  require(!bytes.starts_with("<html") || image_media_type(bytes).empty(), "a page is no icon");
}

}  // namespace serene::fuzz
