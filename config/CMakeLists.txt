serene_library(config model PkgConfig::tomlplusplus)
