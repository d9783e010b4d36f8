pkg_check_modules(idn2 REQUIRED IMPORTED_TARGET GLOBAL libidn2)

serene_library(messages fmt::fmt spdlog::spdlog CURL::libcurl PkgConfig::idn2 PkgConfig::xxhash Threads::Threads)
