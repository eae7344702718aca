// Binary rows on RocksDB, with a column family for each index.

#include <rocksdb/db.h>
#include <rocksdb/slice_transform.h>

#include <vector>

#include "binary_row.hpp"
#include "engine.hpp"
#include "plain_rocksdb.hpp"

namespace bench::rocksdb_engine {
namespace {

using plain_rocksdb::slice;

std::vector<rocksdb::ColumnFamilyDescriptor> families() {
  rocksdb::BlockBasedTableOptions table = plain_rocksdb::tableOptions();

  // Overwritten values pile up in a memtable and slow it down, so it is small.
  rocksdb::ColumnFamilyOptions latest = plain_rocksdb::pointLookupOptions(table);
  latest.write_buffer_size = 8 << 20;

  // Each key's rows arrive nearly in order, which is what insert hints are for.
  table.whole_key_filtering = false;
  rocksdb::ColumnFamilyOptions history = plain_rocksdb::familyOptions(table);
  history.prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(RowKey::kPrefixBytes));
  history.memtable_insert_with_hint_prefix_extractor = history.prefix_extractor;

  return {{rocksdb::kDefaultColumnFamilyName, history}, {"latest", latest}};
}

template <class V>
class RocksDbEngine final : public Engine {
 public:
  explicit RocksDbEngine(const std::filesystem::path& folder) {
    rocksdb::DB* db = nullptr;
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    check(rocksdb::DB::Open(plain_rocksdb::dbOptions(), folder, families(), &handles, &db));
    db_.reset(db);
    history_.reset(handles[0]);
    latest_.reset(handles[1]);
  }

  void write(const Batch& batch) override {
    writes_.Clear();
    for (const auto& record : std::get<Records<V>>(batch)) {
      const rocksdb::Slice row = slice(encodeRow(*record.value, buffer_));
      check(writes_.Put(latest_.get(), slice(RowKey(record.key)), row));
      check(writes_.Put(history_.get(), slice(RowKey(record.key, record.value->time)), row));
    }
    check(db_->Write({}, &writes_));
  }

  Digest get(Key key) override {
    check(db_->Get({}, latest_.get(), slice(RowKey(key)), &found_));
    RowDigester<V> rows;
    rows.add(key, found_.data(), found_.size());
    found_.Reset();
    return rows.digest();
  }

  Digest range(Key key, Time from, Time to) override {
    const RowKey end(key, to + 1);
    const rocksdb::Slice upperBound = slice(end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &upperBound;
    RowDigester<V> rows;
    const auto row = iterator(options);
    for (row->Seek(slice(RowKey(key, from))); row->Valid(); row->Next()) add(key, *row, rows);
    check(row->status());
    return rows.digest();
  }

  Digest latest(Key key, std::size_t count) override {
    rocksdb::ReadOptions options;
    options.prefix_same_as_start = true;
    RowDigester<V> rows;
    const auto row = iterator(options);
    for (row->SeekForPrev(slice(RowKey(key, kEndOfTime))); row->Valid(); row->Prev()) {
      add(key, *row, rows);
      if (rows.digest().rows() == count) break;
    }
    check(row->status());
    return rows.digest();
  }

  Digest scan() override {
    RowDigester<V> rows;
    visitHistory([&](rocksdb::Iterator& row) { add(RowKey::keyOf(row.key().data()), row, rows); });
    return rows.digest();
  }

  double sum() override {
    double total = 0;
    visitHistory([&](rocksdb::Iterator& row) { total += priceOf(row.value().data()); });
    return total;
  }

  void compact() override {
    rocksdb::CompactRangeOptions options;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    check(db_->CompactRange(options, history_.get(), nullptr, nullptr));
    check(db_->CompactRange(options, latest_.get(), nullptr, nullptr));
  }

 private:
  static void add(Key key, const rocksdb::Iterator& row, RowDigester<V>& rows) {
    const rocksdb::Slice value = row.value();
    rows.add(key, value.data(), value.size());
  }

  std::unique_ptr<rocksdb::Iterator> iterator(const rocksdb::ReadOptions& options) {
    return std::unique_ptr<rocksdb::Iterator>(db_->NewIterator(options, history_.get()));
  }

  template <class Visit>
  void visitHistory(Visit visit) {
    rocksdb::ReadOptions options;
    options.total_order_seek = true;
    const auto row = iterator(options);
    for (row->SeekToFirst(); row->Valid(); row->Next()) visit(*row);
    check(row->status());
  }

  std::unique_ptr<rocksdb::DB> db_;
  std::unique_ptr<rocksdb::ColumnFamilyHandle> history_;
  std::unique_ptr<rocksdb::ColumnFamilyHandle> latest_;
  rocksdb::WriteBatch writes_;
  std::string buffer_;
  rocksdb::PinnableSlice found_;
};

const bool kAdded = addEngine<RocksDbEngine>("rocksdb", Medium::kDisk);

}  // namespace
}  // namespace bench::rocksdb_engine
