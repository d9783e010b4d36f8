#pragma once

#include "formats/feed/feed.hpp"
#include "formats/xml/xml.hpp"

namespace serene {

// Adds an item's recordings and pictures, and a title and summary where it has none.
void read_media_rss(const XmlElement& element, Item& item);

}  // namespace serene
