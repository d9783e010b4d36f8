serene_library(formats base EXPAT::EXPAT ICU::uc ICU::i18n LibXml2::LibXml2 simdjson::simdjson
               PkgConfig::gumbo)

# libxml2 knows only HTML 4's character names. Python's library has the whole standard table.
execute_process(COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/html_entities.py
                OUTPUT_VARIABLE entities COMMAND_ERROR_IS_FATAL ANY)
file(CONFIGURE OUTPUT html_entities.inc CONTENT "${entities}" @ONLY)
set_source_files_properties(references.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
