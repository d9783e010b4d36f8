# CMake runs this too, before it accepts a compiler.
add_executable(awaiting awaiting.cpp)
target_compile_options(awaiting PRIVATE -O2)
add_test(NAME compiler COMMAND awaiting)
