set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

try_run(awaiting_status awaiting_compiles SOURCES ${PROJECT_SOURCE_DIR}/tests/compiler/awaiting.cpp
        NO_CACHE)
if(NOT awaiting_compiles OR NOT awaiting_status EQUAL 0)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} is version ${CMAKE_CXX_COMPILER_VERSION}, and does not "
                      "compile coroutines correctly. Choose Clang 19 or later, or GCC 14, as in "
                      "CXX=clang++-19 cmake --fresh -B build")
endif()

option(SERENE_WERROR "Treat warnings as errors" OFF)
# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${SERENE_WERROR}>:-Werror>)
# Clang would warn of what libstdc++ 12 has deprecated and still uses itself, in stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-U__DEPRECATED>)
# On Arm, char is otherwise unsigned and fused operations round differently.
add_compile_options(-fsigned-char -ffp-contract=off)

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(SERENE_SANITISED ON)
  add_compile_definitions(SERENE_SANITISED)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let checkouts share one cache, but for what uses Clang's precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
  add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# A static library of every source below the calling folder, bar main.cpp.
function(serene_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()
