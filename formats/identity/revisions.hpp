#pragma once

#include "formats/feed/feed.hpp"
#include "formats/identity/seen.hpp"

namespace serene {

// Raise it when an entry gains a field, or its look is hashed otherwise. Each stored entry is then
// made anew when its feed next changes, with an event only if `is_edited_by_its_own_rule`.
constexpr std::uint32_t revision_version = 3;

// The revision that an item had in version 1 or 2.
std::string old_revision_of(const Item& item, std::uint32_t version);

// For an entry that another release stored. Versions 1 and 2 hashed an item as it was written.
bool is_edited_by_its_own_rule(const SeenEntry& entry, const Fingerprint& print, const Item& item);

}  // namespace serene
