serene_library(net base CURL::libcurl OpenSSL::SSL PkgConfig::brotli PkgConfig::cares
               PkgConfig::microhttpd PkgConfig::sodium PkgConfig::zstd ZLIB::ZLIB
               nlohmann_json::nlohmann_json)
