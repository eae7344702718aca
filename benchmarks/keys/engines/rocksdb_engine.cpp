// Binary rows on RocksDB.

#include "../../engines/plain_rocksdb.hpp"
#include "row_engine.hpp"

namespace bench::keys::rocksdb_engine {
namespace {

using plain_rocksdb::slice;

class Store {
 public:
  explicit Store(const std::filesystem::path& folder) {
    rocksdb::Options options(plain_rocksdb::dbOptions(),
                             plain_rocksdb::pointLookupOptions(plain_rocksdb::tableOptions()));
    // As LevelDB's. Overwritten values pile up in a larger memtable, and slow every range down.
    options.write_buffer_size = 16 << 20;
    rocksdb::DB* db = nullptr;
    check(rocksdb::DB::Open(options, folder, &db));
    db_.reset(db);
  }

  void write(const auto& fill) {
    writes_.Clear();
    fill([&](std::string_view key, std::string_view row) {
      check(writes_.Put(slice(key), slice(row)));
    });
    check(db_->Write({}, &writes_));
  }

  void get(std::string_view key, const auto& visit) {
    const rocksdb::Status status = db_->Get({}, db_->DefaultColumnFamily(), slice(key), &found_);
    if (status.IsNotFound()) return;
    check(status);
    visit(viewOf(found_));
    found_.Reset();
  }

  void ascend(std::string_view from, const auto& visit) {
    const std::unique_ptr<rocksdb::Iterator> row(db_->NewIterator({}));
    row->Seek(slice(from));
    while (row->Valid() && visit(viewOf(row->key()), viewOf(row->value()))) row->Next();
    check(row->status());
  }

  void descend(std::string_view from, const auto& visit) {
    const std::unique_ptr<rocksdb::Iterator> row(db_->NewIterator({}));
    row->SeekForPrev(slice(from));
    while (row->Valid() && visit(viewOf(row->key()), viewOf(row->value()))) row->Prev();
    check(row->status());
  }

 private:
  std::unique_ptr<rocksdb::DB> db_;
  rocksdb::WriteBatch writes_;
  rocksdb::PinnableSlice found_;
};

template <class K, class V>
using RocksDbEngine = RowEngine<Store, K, V>;

const bool kAdded = addEngine<RocksDbEngine>("rocksdb", Medium::kDisk);

}  // namespace
}  // namespace bench::keys::rocksdb_engine
