# The header target needs this one file of the actors, and none of CAF.
set(responses ${PROJECT_SOURCE_DIR}/actors/host/responses.cpp)

if(SERENE_FUZZ) # set by `./dev fuzz`, along with Clang and its sanitisers
  file(GLOB targets CONFIGURE_DEPENDS *_target.cpp)
  add_executable(fuzzer fuzzer.cpp checks.cpp ${targets} ${responses})
  target_compile_options(fuzzer PRIVATE -O1)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzzer PRIVATE formats)
else()
  serene_tests(fuzz formats)
  target_sources(fuzz_tests PRIVATE ${responses})
  target_compile_definitions(fuzz_tests PRIVATE SERENE_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
endif()
