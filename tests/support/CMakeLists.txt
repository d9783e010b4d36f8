add_library(test_support STATIC text_commands.cpp virtual_time.cpp waits.cpp)
set_source_files_properties(waits.cpp PROPERTIES
                            COMPILE_DEFINITIONS SERENE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC actors)
# Every message of every test passes through here.
target_compile_options(test_support PRIVATE -O2)
