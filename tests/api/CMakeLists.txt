# Debian's Python, because the tests need its yaml and jsonschema packages.
foreach(suite IN ITEMS api content dashboard status_page status_faults packaging)
  add_test(NAME ${suite} COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.py)
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT SERENEBOT=$<TARGET_FILE:serenebot>)
endforeach()
