serene_library(polling storage)
