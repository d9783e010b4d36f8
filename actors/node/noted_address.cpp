#include "actors/node/noted_address.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "config/values.hpp"
#include "util/files.hpp"

namespace serene {

Descriptor note_address(const NodeSettings& node, const Endpoint& address) {
  const auto file = node.data / "address";
  write_file(file, to_text(address));
  Descriptor note{open(file.c_str(), O_RDWR | O_CLOEXEC)};
  if (flock(note.get(), LOCK_EX) != 0)
    throw Failure{ErrorCode::unavailable, "cannot lock " + file.string() + ": " + system_message()};
  return note;
}

std::optional<Endpoint> address_of(const NodeSettings& node) {
  if (node.address) return node.address;
  const auto file = node.data / "address";
  const Descriptor note{open(file.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!note.valid() || flock(note.get(), LOCK_SH | LOCK_NB) == 0) return std::nullopt;
  return parse_endpoint(read_file(file, 100).value_or(""));
}

}  // namespace serene
