pkg_check_modules(idn2 REQUIRED IMPORTED_TARGET GLOBAL libidn2)
pkg_check_modules(tomlplusplus REQUIRED IMPORTED_TARGET GLOBAL tomlplusplus)

serene_library(base fmt::fmt spdlog::spdlog CURL::libcurl PkgConfig::idn2 PkgConfig::sodium
               PkgConfig::tomlplusplus PkgConfig::xxhash Threads::Threads)
