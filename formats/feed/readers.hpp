#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "formats/feed/feed.hpp"
#include "formats/xml/xml.hpp"

// One reader for each format, and what they share. Their errors are causes that start with "it".
namespace serene {

// The XML formats are read in two steps. `take_` is an ElementSink's, and adds to the feed's items.
// `read_` fills in the rest of the feed from what is left of the tree.
Result<bool> take_rss_item(std::span<XmlElement* const> path, const BaseUrl& feed_url,
                           ParsedFeed& feed);
Result<bool> take_atom_entry(std::span<XmlElement* const> path, const BaseUrl& feed_url,
                             ParsedFeed& feed);
Result<ParsedFeed> read_rss(const XmlElement& root, const BaseUrl& feed_url, ParsedFeed feed);
Result<ParsedFeed> read_atom(const XmlElement& root, const BaseUrl& feed_url, ParsedFeed feed);

Result<ParsedFeed> read_json_feed(std::string text, const BaseUrl& feed_url);

// Ignores one with nothing in it. Fails once the feed has too many items.
Result<void> add_item(ParsedFeed& feed, Item item);

// A feed's author stands in for each item's, so its length is bounded.
std::string_view inheritable_author(std::string_view author);

// Ignores one with no URL, and a repeat.
void add_enclosure(Item& item, Enclosure enclosure);

// By its type, or its name if the type says nothing.
bool is_picture(const Enclosure& enclosure);

// The URL of the first enclosure that is a picture, or "".
std::string image_enclosure(const Item& item);

using Names = std::initializer_list<std::string_view>;

// Among the children with these names, in order of preference: the first that is not blank, and
// the first that is a date.
const XmlElement& first_filled(const XmlElement& parent, Names names);
std::optional<Time> first_date(const XmlElement& parent, Names names);

std::string_view first_attribute(const XmlElement& element, Names names);

// The link in the first of these attributes that the element has, or else in its text.
std::string link_at(const XmlElement& element, Names attributes, const BaseUrl& feed_url);

// As link_at, for what may also be a magnet link.
std::string file_at(const XmlElement& element, Names attributes, const BaseUrl& feed_url);
// The rel of an Atom link, which RFC 4287 also lets be the full address in IANA's registry.
std::string_view relation_of(const XmlElement& link);
// A link found in `element`, made absolute by xml:base or else the feed's URL.
std::string link_in(const XmlElement& element, std::string_view link, const BaseUrl& feed_url);

// The text of an element, which is of kind `usual` unless the element says otherwise.
RawText text_in(const XmlElement& element, RawText::Kind usual);

// The page that Atom's links, which RSS borrows as "atom:link", lead to.
std::string alternate_link(const XmlElement& parent, std::string_view name,
                           const BaseUrl& feed_url);

// Add what Dublin Core, Media RSS, iTunes and the like say where the format's own elements did not.
void read_item_extensions(const XmlElement& element, Item& item);
void read_feed_extensions(const XmlElement& element, const BaseUrl& feed_url, ParsedFeed& feed);

}  // namespace serene
