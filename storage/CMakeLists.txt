serene_library(storage base RocksDB::RocksDB PkgConfig::zstd)
