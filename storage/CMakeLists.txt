find_library(ROCKSDB rocksdb REQUIRED)
find_library(ZSTD zstd REQUIRED)
serene_library(storage base ${ROCKSDB} ${ZSTD})
