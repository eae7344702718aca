#pragma once

#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/filter_policy.h>

#include <filesystem>
#include <memory>
#include <stdexcept>

#include "engine.hpp"

namespace bench {

inline void check(const leveldb::Status& status) {
  if (!status.ok()) throw std::runtime_error("LevelDB: " + status.ToString());
}

namespace plain_leveldb {

template <class Bytes>
leveldb::Slice slice(const Bytes& bytes) {
  return {bytes.data(), bytes.size()};
}

}  // namespace plain_leveldb

/// LevelDB with the options and checksums that `LevelDbStore` uses, but with the default blocks of
/// 4 KiB.
class PlainLevelDb {
 public:
  explicit PlainLevelDb(const std::filesystem::path& folder) {
    leveldb::Options options;
    options.create_if_missing = true;
    options.paranoid_checks = true;
    options.write_buffer_size = 16 << 20;
    options.max_file_size = 8 << 20;
    options.block_cache = cache_.get();
    options.filter_policy = filter_.get();
    leveldb::DB* db = nullptr;
    check(leveldb::DB::Open(options, folder, &db));
    db_.reset(db);
  }

  leveldb::DB* operator->() const { return db_.get(); }

  static leveldb::ReadOptions reading() {
    leveldb::ReadOptions options;
    options.verify_checksums = true;
    return options;
  }

  std::unique_ptr<leveldb::Iterator> iterator() const {
    return std::unique_ptr<leveldb::Iterator>(db_->NewIterator(reading()));
  }

 private:
  std::unique_ptr<leveldb::Cache> cache_{leveldb::NewLRUCache(kCacheBytes)};
  std::unique_ptr<const leveldb::FilterPolicy> filter_{leveldb::NewBloomFilterPolicy(10)};
  std::unique_ptr<leveldb::DB> db_;
};

}  // namespace bench
