serene_library(sandbox formats PkgConfig::seccomp)
