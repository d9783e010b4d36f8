serene_library(parsers formats PkgConfig::seccomp)
