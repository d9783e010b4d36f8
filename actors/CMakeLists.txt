# CAF 0.17 ships no CMake package.
foreach(module core io)
  find_library(CAF_${module} caf_${module} REQUIRED)
  list(APPEND caf_libraries ${CAF_${module}})
endforeach()

pkg_check_modules(psl REQUIRED IMPORTED_TARGET GLOBAL libpsl)

serene_library(actors messages net parsers storage ${caf_libraries} PkgConfig::psl)
target_precompile_headers(actors PRIVATE <caf/actor_system.hpp> <caf/send.hpp>
                          <caf/typed_event_based_actor.hpp> <filesystem> <fmt/format.h>
                          <spdlog/spdlog.h> <tl/expected.hpp>)
set_source_files_properties(control/node_commands.cpp PROPERTIES
                            COMPILE_DEFINITIONS SERENE_VERSION="${PROJECT_VERSION}")
