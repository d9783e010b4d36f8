pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET GLOBAL libseccomp)

serene_library(parsers formats PkgConfig::seccomp)
