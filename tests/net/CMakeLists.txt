pkg_check_modules(compressors REQUIRED IMPORTED_TARGET zlib libbrotlienc libzstd)

serene_tests(net net PkgConfig::compressors)
