#pragma once

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include <stdexcept>

#include "engine.hpp"

namespace bench {

inline void check(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error("RocksDB: " + status.ToString());
}

namespace plain_rocksdb {

template <class Bytes>
rocksdb::Slice slice(const Bytes& bytes) {
  return {bytes.data(), bytes.size()};
}

inline rocksdb::DBOptions dbOptions() {
  rocksdb::DBOptions options;
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  // There is one writer, and it would turn insert hints off.
  options.allow_concurrent_memtable_write = false;
  return options;
}

/// Families that are made from one of these share its cache.
inline rocksdb::BlockBasedTableOptions tableOptions() {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(kCacheBytes);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  return table;
}

inline rocksdb::ColumnFamilyOptions familyOptions(const rocksdb::BlockBasedTableOptions& table) {
  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.level_compaction_dynamic_level_bytes = true;
  options.compression = rocksdb::kLZ4Compression;
  options.bottommost_compression = rocksdb::kZSTD;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  return options;
}

/// As `OptimizeForPointLookup`, but with the cache of `table`.
inline rocksdb::ColumnFamilyOptions pointLookupOptions(rocksdb::BlockBasedTableOptions table) {
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  rocksdb::ColumnFamilyOptions options = familyOptions(table);
  options.memtable_whole_key_filtering = true;
  return options;
}

}  // namespace plain_rocksdb
}  // namespace bench
