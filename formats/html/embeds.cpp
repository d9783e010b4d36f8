#include "formats/html/embeds.hpp"

#include <algorithm>

#include "formats/text/markup.hpp"

namespace serene {

std::string embedded_url(const HtmlNode& element, ContentLinks& links) {
  for (const auto* name : {"data-src", "data-lazy-src", "data-original", "src", "data"}) {
    if (auto url = links.resource(element.attribute(name)); !url.empty()) return url;
  }
  return {};
}

void append_embed(std::string& html, const HtmlNode& element, const std::string& url,
                  std::span<const std::string> embed_hosts) {
  const auto page = Url::parse(url);
  const auto covers = [&page](const std::string& host) {
    return page->host() == host || page->host().ends_with("." + host);
  };
  if (!page || !page->secure() || std::ranges::none_of(embed_hosts, covers)) {
    html += "<a";
    append_attribute(html, "href", url);
    html += '>';
    append_escaped(html, url);
    html += "</a>";
    return;
  }
  html += "<iframe";
  // The normal form leaves a browser no other reading of the host.
  append_attribute(html, "src", page->text());
  for (const auto* name : {"title", "width", "height"}) {
    if (element.has(name)) append_attribute(html, name, element.attribute(name));
  }
  append_attribute(html, "sandbox",
                   "allow-scripts allow-same-origin allow-popups allow-presentation");
  html += R"( loading="lazy" allowfullscreen=""></iframe>)";
}

}  // namespace serene
