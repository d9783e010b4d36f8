# libfaketime cannot be loaded before ASan, so a sanitised build runs the tests that keep the clock.
if(SERENE_SANITISED)
  set(classes YearsAfter Interface)
endif()

file(GLOB recordings CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */offers.json)
foreach(recording IN LISTS recordings)
  cmake_path(GET recording PARENT_PATH version)
  # Debian's Python, because the tests need its yaml package.
  add_test(NAME release_${version}
           COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/release_test.py ${classes})
  set(environment SERENEBOT=$<TARGET_FILE:serenebot> RELEASE=${version})
  # The recorded feeds have fixed addresses, which only one test at a time can serve.
  set_tests_properties(release_${version} PROPERTIES ENVIRONMENT "${environment}"
                                                     RESOURCE_LOCK recorded_feeds)
endforeach()
