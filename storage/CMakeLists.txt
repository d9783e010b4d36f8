find_library(ROCKSDB rocksdb REQUIRED)
serene_library(storage base ${ROCKSDB})
