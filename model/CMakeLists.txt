serene_library(model util)
