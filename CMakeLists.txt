cmake_minimum_required(VERSION 3.25)
project(serenebot VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "A polite feed fetcher")

include(cmake/toolchain.cmake)
include(cmake/libraries.cmake)

# One target a folder: cli -> actors -> net, storage, formats -> messages.
add_subdirectory(messages)
add_subdirectory(formats)
add_subdirectory(net)
add_subdirectory(storage)
add_subdirectory(actors)
add_subdirectory(cli)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
