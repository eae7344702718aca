// Binary rows on LevelDB, with the options and checksums that LevelDbStore uses.

#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/filter_policy.h>
#include <leveldb/write_batch.h>

#include <stdexcept>

#include "binary_row.hpp"
#include "engine.hpp"

namespace bench::leveldb_engine {
namespace {

void check(const leveldb::Status& status) {
  if (!status.ok()) throw std::runtime_error("LevelDB: " + status.ToString());
}

template <class Bytes>
leveldb::Slice slice(const Bytes& bytes) {
  return {bytes.data(), bytes.size()};
}

template <class V>
class LevelDbEngine final : public Engine {
 public:
  explicit LevelDbEngine(const std::filesystem::path& folder) {
    leveldb::Options options;
    options.create_if_missing = true;
    options.paranoid_checks = true;
    options.write_buffer_size = 16 << 20;
    options.max_file_size = 32 << 20;
    options.block_cache = cache_.get();
    options.filter_policy = filter_.get();
    leveldb::DB* db = nullptr;
    check(leveldb::DB::Open(options, folder, &db));
    db_.reset(db);
    reading_.verify_checksums = true;
  }

  void write(const Batch& batch) override {
    writes_.Clear();
    for (const auto& record : std::get<Records<V>>(batch)) {
      const leveldb::Slice row = slice(encodeRow(*record.value, buffer_));
      writes_.Put(slice(RowKey(record.key)), row);
      writes_.Put(slice(RowKey(record.key, record.value->time)), row);
    }
    check(db_->Write({}, &writes_));
  }

  Digest get(Key key) override {
    check(db_->Get(reading_, slice(RowKey(key)), &found_));
    RowDigester<V> rows;
    rows.add(key, found_.data(), found_.size());
    return rows.digest();
  }

  Digest range(Key key, Time from, Time to) override {
    const RowKey last(key, to);
    RowDigester<V> rows;
    const auto row = iterator();
    row->Seek(slice(RowKey(key, from)));
    for (; row->Valid() && row->key().compare(slice(last)) <= 0; row->Next()) add(key, *row, rows);
    check(row->status());
    return rows.digest();
  }

  Digest latest(Key key, std::size_t count) override {
    const RowKey end(key, kEndOfTime);
    const leveldb::Slice prefix(end.data(), RowKey::kPrefixBytes);
    RowDigester<V> rows;
    const auto row = iterator();
    // The latest values follow the history, so the seek always finds an entry.
    row->Seek(slice(end));
    while (row->Valid() && rows.digest().rows() < count) {
      row->Prev();
      if (!row->Valid() || !row->key().starts_with(prefix)) break;
      add(key, *row, rows);
    }
    check(row->status());
    return rows.digest();
  }

  Digest scan() override {
    RowDigester<V> rows;
    visitHistory([&](leveldb::Iterator& row) { add(RowKey::keyOf(row.key().data()), row, rows); });
    return rows.digest();
  }

  double sum() override {
    double total = 0;
    visitHistory([&](leveldb::Iterator& row) { total += priceOf(row.value().data()); });
    return total;
  }

  void compact() override { db_->CompactRange(nullptr, nullptr); }

 private:
  static void add(Key key, const leveldb::Iterator& row, RowDigester<V>& rows) {
    const leveldb::Slice value = row.value();
    rows.add(key, value.data(), value.size());
  }

  std::unique_ptr<leveldb::Iterator> iterator() {
    return std::unique_ptr<leveldb::Iterator>(db_->NewIterator(reading_));
  }

  template <class Visit>
  void visitHistory(Visit visit) {
    const auto row = iterator();
    for (row->SeekToFirst(); row->Valid() && row->key()[0] == RowKey::kHistoryTag; row->Next()) {
      visit(*row);
    }
    check(row->status());
  }

  std::unique_ptr<leveldb::Cache> cache_{leveldb::NewLRUCache(kCacheBytes)};
  std::unique_ptr<const leveldb::FilterPolicy> filter_{leveldb::NewBloomFilterPolicy(10)};
  std::unique_ptr<leveldb::DB> db_;
  leveldb::ReadOptions reading_;
  leveldb::WriteBatch writes_;
  std::string buffer_;
  std::string found_;
};

const bool kAdded = addEngine<LevelDbEngine>("leveldb", Medium::kDisk);

}  // namespace
}  // namespace bench::leveldb_engine
