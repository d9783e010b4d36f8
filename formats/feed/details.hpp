#pragma once

#include "formats/feed/readers.hpp"

namespace serene {

// What only the application needs: tags, authors, language, further links and podcast data.

// For an item or entry of any XML format.
void read_item_details(const XmlElement& element, Item& item);
// For an RSS channel or an Atom feed, once its items have been read.
void read_feed_details(const XmlElement& element, const BaseUrl& feed_url, ParsedFeed& feed);

// These ignore what is empty, a repeat, or beyond the limits.
void add_tag(Item& item, std::string_view tag);
void add_author(std::vector<Author>& authors, std::string_view name, std::string url = {});

// Such as "pt-BR", or "" if the text is no language tag.
std::string language_tag(std::string_view text);
// Plain text, cut to the limit.
std::string description_in(const RawText& raw);

// Gives each item the feed's language and authors, unless it has its own.
void pass_on_to_items(ParsedFeed& feed, std::vector<Author> authors);

}  // namespace serene
