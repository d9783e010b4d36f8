pkg_check_modules(brotli_encoder REQUIRED IMPORTED_TARGET libbrotlienc)

serene_tests(net net PkgConfig::brotli_encoder)
