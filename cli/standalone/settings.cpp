#include "cli/standalone/settings.hpp"

#include <unistd.h>

#include <algorithm>

#include "actors/node/noted_address.hpp"
#include "config/config.hpp"
#include "config/given.hpp"
#include "util/error.hpp"

namespace serene {
namespace {

constexpr auto file_here = "cluster.conf";
constexpr auto installed_file = "/etc/serenebot/cluster.conf";

// A folder that cannot be looked into may hold it, and reading it then says what is wrong.
bool may_exist(const std::filesystem::path& file) {
  std::error_code ignored;
  return symlink_status(file, ignored).type() != std::filesystem::file_type::not_found;
}

SettingsSource source_of(const Invocation& call) {
  const auto* usual =
      may_exist(file_here) || !may_exist(installed_file) ? file_here : installed_file;
  return {.file = call.value_or("config", usual),
          .file_may_be_absent = !call.has("config"),
          .environment = process_environment()};
}

Settings without_file(SettingsSource source) {
  source.file.clear();
  return read_settings(std::move(source));
}

}  // namespace

Settings settings_for(const Invocation& call) {
  auto source = source_of(call);
  if (call.spec->name == "node") source.node = call.value("name");
  const bool is_client = call.spec->topic != Topic::standalone || call.spec->name == "shell";
  auto settings = is_client ? read_addresses(source) : read_settings(source);
  if (settings.has_default_node || call.has("config") || call.spec->name == "node") return settings;
  // A command that is meant for the `run` in this folder must not reach a cluster instead.
  source.environment.clear();
  auto alone = without_file(source);
  return address_of(alone.nodes.front()) ? alone : settings;
}

Settings settings_for_one_off(const Invocation& call) {
  auto source = source_of(call);
  if (!call.has("config") && source.file == installed_file && access(installed_file, R_OK) != 0)
    source.file.clear();
  source.default_node_has_api = false;
  if (call.has("data"))
    source.environment["SERENEBOT_NODE_DATA"] = std::filesystem::absolute(call.value("data"));
  auto settings = read_settings(source);
  if (!settings.has_default_node && !call.has("config")) settings = without_file(source);
  if (!settings.has_default_node && call.has("data")) {
    throw Failure{ErrorCode::usage,
                  "with --config, the node's \"data\" key takes the place of --data"};
  }
  std::ranges::copy(call.values("allow-network"),
                    std::back_inserter(settings.fetch.allow_networks));
  return settings;
}

}  // namespace serene
