serene_library(cli actors web PkgConfig::libedit ICU::uc)
set_source_files_properties(program.cpp PROPERTIES
                            COMPILE_DEFINITIONS SERENE_VERSION="${PROJECT_VERSION}")

add_executable(serenebot main.cpp)
target_link_libraries(serenebot PRIVATE cli allocator)
