serene_library(web messages net)

# The status page is part of the executable.
foreach(kind IN ITEMS html css js)
  file(READ status/status.${kind} status_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS status/status.${kind})
endforeach()
configure_file(status/status_page.cpp.in status_page.cpp @ONLY)
target_sources(web PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/status_page.cpp)
