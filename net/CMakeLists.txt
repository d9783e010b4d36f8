pkg_check_modules(cares REQUIRED IMPORTED_TARGET GLOBAL libcares)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)

serene_library(net base CURL::libcurl OpenSSL::SSL PkgConfig::cares PkgConfig::microhttpd
               PkgConfig::sodium nlohmann_json::nlohmann_json)
