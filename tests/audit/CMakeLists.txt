# The auditor links nothing of the bot's, and includes nothing from outside this folder.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "(/main|_test)\\.cpp$")
add_library(auditor STATIC ${sources})
target_include_directories(auditor PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(auditor PRIVATE fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto)
target_compile_options(auditor PRIVATE -O2)

add_executable(audit main.cpp)
target_link_libraries(audit PRIVATE auditor)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(audit_tests ${tests})
target_link_libraries(audit_tests PRIVATE auditor GTest::gmock GTest::gtest_main OpenSSL::Crypto)
add_test(NAME audit COMMAND audit_tests --gtest_brief=1)
