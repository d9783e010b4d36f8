#pragma once

#include "storage/disk.hpp"

namespace serene {

// Brings a store of an earlier format up to today's, and leaves any other as it is. A migration
// that is interrupted starts again at the next call. Throws Failure if the disk refuses.
void migrate(Disk& disk);

}  // namespace serene
