serene_library(formats model EXPAT::EXPAT ICU::uc ICU::i18n nlohmann_json::nlohmann_json
               PkgConfig::gumbo)

# Python's library has the whole table of HTML's character names.
execute_process(COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/text/html_entities.py
                OUTPUT_VARIABLE entities COMMAND_ERROR_IS_FATAL ANY)
file(CONFIGURE OUTPUT html_entities.inc CONTENT "${entities}" @ONLY)
set_source_files_properties(text/references.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
