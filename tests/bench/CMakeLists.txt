# What `./dev bench` compares serenebot with. It is no test.
add_executable(baseline baseline.cpp)
target_compile_options(baseline PRIVATE -O2)
target_link_libraries(baseline PRIVATE formats CURL::libcurl)
