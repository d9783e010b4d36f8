#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/event.hpp"
#include "storage/disk.hpp"

// An entry is on disk once. While its event is retained, its row only refers to that event; the
// write that drops the event moves the entry into the row.
namespace serene::entry_rows {

std::string reference_to(Position event);

// The name joins the feed's URL and the entry's key.
std::optional<Entry> read(const Readable& disk, Shard shard, std::string_view name);

// The event that the row refers to, if it does.
std::optional<Event> event_of(const Readable& disk, Shard shard, std::string_view name);

}  // namespace serene::entry_rows
