file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "(/main|_test)\\.cpp$")
add_library(simulation STATIC ${sources})
target_link_libraries(simulation PUBLIC auditor test_support)
target_compile_options(simulation PRIVATE -O2)

add_executable(simulate main.cpp)
target_link_libraries(simulate PRIVATE simulation)

add_executable(simulation_tests simulation_test.cpp)
target_link_libraries(simulation_tests PRIVATE simulation GTest::gmock GTest::gtest_main)
add_test(NAME simulation COMMAND simulation_tests --gtest_brief=1)
