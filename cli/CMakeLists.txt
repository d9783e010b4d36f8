pkg_check_modules(tomlplusplus REQUIRED IMPORTED_TARGET GLOBAL tomlplusplus)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET GLOBAL libedit)
find_package(ICU REQUIRED COMPONENTS uc)

serene_library(cli actors formats net messages nlohmann_json::nlohmann_json
               PkgConfig::tomlplusplus PkgConfig::libedit PkgConfig::sodium ICU::uc)
set_source_files_properties(program.cpp PROPERTIES
                            COMPILE_DEFINITIONS SERENE_VERSION="${PROJECT_VERSION}")

# The status page is part of the executable.
foreach(kind IN ITEMS html css js)
  file(READ api/page/status.${kind} status_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS api/page/status.${kind})
endforeach()
configure_file(api/status_page.cpp.in status_page.cpp @ONLY)
target_sources(cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/status_page.cpp)

add_executable(serenebot main.cpp)
target_link_libraries(serenebot PRIVATE cli)
# CAF's shared library must find the SSL_ functions that the actors wrap.
set_target_properties(serenebot PROPERTIES ENABLE_EXPORTS ON)
