serene_library(actors messages net polling sandbox storage CAF::CAF PkgConfig::psl)
target_precompile_headers(actors PRIVATE <caf/actor_system.hpp> <caf/send.hpp>
                          <caf/typed_event_based_actor.hpp> <filesystem> <fmt/format.h>
                          <spdlog/spdlog.h> <tl/expected.hpp>)
set_source_files_properties(commands/node_commands.cpp PROPERTIES
                            COMPILE_DEFINITIONS SERENE_VERSION="${PROJECT_VERSION}")
