file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "(/main|_test)\\.cpp$")
add_library(simulation STATIC ${sources})
target_link_libraries(simulation PUBLIC auditor test_support allocator)
# Public, because the linker keeps the first copy of a template that it meets, optimised or not.
target_compile_options(simulation PUBLIC -O2)

add_executable(simulate main.cpp)
target_link_libraries(simulate PRIVATE simulation)

add_executable(simulation_tests simulation_test.cpp full_disk_test.cpp)
target_link_libraries(simulation_tests PRIVATE simulation GTest::gmock GTest::gtest_main)
add_test(NAME simulation COMMAND simulation_tests --gtest_brief=1)

add_executable(waits_tests waits_test.cpp)
target_link_libraries(waits_tests PRIVATE simulation GTest::gmock GTest::gtest_main)
add_test(NAME waits COMMAND waits_tests --gtest_brief=1)

# Each uses every core.
add_test(NAME storms COMMAND simulate storm 1 40)
add_test(NAME months COMMAND simulate month 1 6)
set_tests_properties(storms months PROPERTIES RUN_SERIAL ON)
