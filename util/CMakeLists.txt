serene_library(util expected::expected fmt::fmt spdlog::spdlog CURL::libcurl PkgConfig::idn2
               PkgConfig::sodium PkgConfig::xxhash PkgConfig::zstd Threads::Threads)
