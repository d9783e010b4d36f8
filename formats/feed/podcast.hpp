#pragma once

#include "formats/xml/xml.hpp"
#include "model/entry.hpp"

namespace serene {

// What iTunes and Podcasting 2.0 say of an episode, if anything.
std::optional<Podcast> read_podcast(const XmlElement& item, const BaseUrl& feed_url);

// The <itunes:explicit> of an item or a channel.
std::optional<bool> explicitness_of(const XmlElement& parent);

// The whole seconds in "1:02:03", "62:03", "3723" or "3723.5".
std::optional<std::uint64_t> duration_in(std::string_view text);

}  // namespace serene
