add_executable(next_poll next_poll.cpp)
target_link_libraries(next_poll PRIVATE actors)
set_target_properties(next_poll PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(next_poll PRIVATE -O1)
