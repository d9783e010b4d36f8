serene_library(base expected::expected fmt::fmt spdlog::spdlog CURL::libcurl PkgConfig::idn2
               PkgConfig::sodium PkgConfig::tomlplusplus PkgConfig::xxhash Threads::Threads)
