serene_tests(cli cli)
target_compile_definitions(cli_tests PRIVATE SERENE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_test(NAME cli_program COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/program_test.py)
set_tests_properties(cli_program PROPERTIES ENVIRONMENT SERENEBOT=$<TARGET_FILE:serenebot>)
