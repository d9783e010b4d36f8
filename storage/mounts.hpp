#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace serene {

// Why a copy of `store` in `folder` would soon be gone, if it would: that is in memory, or is the
// private /tmp of a systemd service. The store's own mount is never refused.
std::optional<std::string> why_copy_would_vanish(const std::filesystem::path& store,
                                                 const std::filesystem::path& folder);

}  // namespace serene
