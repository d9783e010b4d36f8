#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include "net/signing/key_ring.hpp"
#include "storage/memory_disk.hpp"
#include "tests/simulation/world.hpp"

namespace serene::simulation {

constexpr auto callback_url = "https://reader.test/bot/websub";

enum class Mistake : std::uint8_t { none, etcd_prefix, host_gap };

// What outlives a node's process. Its configuration and secrets are real files, in a folder that
// goes with it.
class Machine {
 public:
  Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  // Writes the configuration that the world now calls for, and gives its file.
  std::filesystem::path configure(const World& world) const;
  void save_sealing_key(const std::string& key) const;
  // A wiped machine is given its secrets again, but not what the node itself had saved there.
  void wipe();
  MemoryDisk& platter() { return is_mounted ? volume : mount_point; }

  MemoryDisk volume;
  MemoryDisk mount_point;  // where a node writes while its volume is not mounted
  MemoryDisk backup;
  bool is_mounted = true;
  Mistake mistake = Mistake::none;
  Duration clock_error{};
  std::uint64_t boot_id = 0;
  std::optional<KeyRing> keys;
  int etcd_cuts = 0;
  std::array<int, node_count> link_cuts{};

 private:
  std::filesystem::path folder_;
};

std::string on_demand_address(std::size_t node);

}  // namespace serene::simulation
