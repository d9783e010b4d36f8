cmake_minimum_required(VERSION 3.25)
project(serenebot VERSION 0.3.0 LANGUAGES CXX DESCRIPTION "A polite feed fetcher")

include(cmake/toolchain.cmake)
include(cmake/libraries.cmake)

# One target a folder. Each depends only on those above it.
add_subdirectory(base)
add_subdirectory(formats)
add_subdirectory(parsers)
add_subdirectory(net)
add_subdirectory(storage)
add_subdirectory(messages)
add_subdirectory(actors)
add_subdirectory(web)
add_subdirectory(cli)
add_subdirectory(packaging)

option(BUILD_TESTING "Build the tests" OFF)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
