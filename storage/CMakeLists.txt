serene_library(storage model RocksDB::RocksDB PkgConfig::zstd)
