serene_library(net model CURL::libcurl OpenSSL::SSL PkgConfig::brotli PkgConfig::cares
               PkgConfig::microhttpd PkgConfig::sodium PkgConfig::zstd ZLIB::ZLIB
               nlohmann_json::nlohmann_json)
