#include "tests/simulation/machine.hpp"

#include <fmt/format.h>
#include <cstdlib>
#include <fstream>

#include "net/signing/sealing.hpp"
#include "net/signing/secret_files.hpp"
#include "tests/simulation/volatile_disk.hpp"
#include "util/bytes.hpp"

namespace serene::simulation {
namespace {

constexpr auto shared_part = R"(
[cluster]
etcd = ["http://etcd.test:2379"]
etcd_prefix = "{}"
give_up_after = "{}s"
rebuild_after = "{}s"
[fetch]
host_gap = "{}s"
shortest_interval = "{}s"
min_interval = "{}s"
usual_interval = "{}s"
max_interval = "{}s"
address_connections = {}
address_rate = {}
[events]
retention = "{}s"
disk_budget = "{}B"
[websub]
callback_url = "{}"
)";

constexpr auto node_part = R"(
[[node]]
name = "{0}"
address = "10.0.0.1{0}:4201"
public = "10.0.0.1{0}:8301"
egress = "{1}"
on_demand_bind = "{2}"
data = "data"
)";

}  // namespace

Machine::Machine() {
  auto name = (std::filesystem::temp_directory_path() / "simulation-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw Failure{ErrorCode::bad_file, "cannot make " + name};
  folder_ = name;
  std::filesystem::create_directory(folder_ / "secrets", folder_);
}

Machine::~Machine() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::filesystem::path Machine::configure(const World& world) const {
  const auto& setup = world.log.setup;
  auto file = folder_ / "cluster.conf";
  std::ofstream text{file};
  text << fmt::format(shared_part, mistake == Mistake::etcd_prefix ? "/serenbot/" : "/serenebot/",
                      world.give_up_after / 1s, world.rebuild_after / 1s,
                      mistake == Mistake::host_gap ? setup.host_gap / 10 : setup.host_gap,
                      setup.shortest_interval, setup.min_interval, world.usual_interval / 1s,
                      setup.max_interval, setup.address_connections, setup.address_rate,
                      world.events.retention / 1s, world.events.disk_budget, callback_url);
  for (const auto& [suffix, gap] : setup.host_groups)
    text << fmt::format("[[host_group]]\nsuffix = \"{}\"\ngap = \"{}s\"\n", suffix, gap);
  for (std::size_t node = 0; node < node_count; ++node) {
    text << fmt::format(node_part, node, setup.addresses.at(node), on_demand_address(node));
    if (world.has_api) text << fmt::format("api = \"10.0.0.1{}:8201\"\n", node);
  }
  return file;
}

void Machine::save_sealing_key(const std::string& key) const {
  const auto file = sealing_key_file(folder_ / "secrets");
  std::ofstream{file} << to_base64(key) << '\n';
  std::filesystem::permissions(file, std::filesystem::perms{LockedFolder::owner_only});
}

void Machine::wipe() {
  VolatileDisk::erase(volume);
  for (const auto& file : std::filesystem::directory_iterator{folder_ / "secrets"}) {
    if (file.path().extension() == ".tokens") std::filesystem::remove(file);
  }
}

std::string on_demand_address(std::size_t node) {
  return fmt::format("192.0.2.1{}", node);
}

}  // namespace serene::simulation
