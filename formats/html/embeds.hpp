#pragma once

#include "formats/html/content_links.hpp"
#include "formats/html/html_tree.hpp"

namespace serene {

// What an <iframe>, <object> or <embed> shows once a lazy loader has run, or "".
std::string embedded_url(const HtmlNode& element, ContentLinks& links);

// A frame runs the publisher's code, so it becomes a link, unless it is an https page on one of
// `embed_hosts` or their subdomains. Then it is a sandboxed frame.
void append_embed(std::string& html, const HtmlNode& element, const std::string& url,
                  std::span<const std::string> embed_hosts);

}  // namespace serene
