serene_library(messages fmt::fmt spdlog::spdlog CURL::libcurl PkgConfig::xxhash Threads::Threads)
