// Binary rows on LevelDB.

#include <leveldb/write_batch.h>

#include "../../engines/plain_leveldb.hpp"
#include "row_engine.hpp"

namespace bench::keys::leveldb_engine {
namespace {

using plain_leveldb::slice;

class Store {
 public:
  explicit Store(const std::filesystem::path& folder) : db_(folder) {}

  void write(const auto& fill) {
    writes_.Clear();
    fill([&](std::string_view key, std::string_view row) { writes_.Put(slice(key), slice(row)); });
    check(db_->Write({}, &writes_));
  }

  void get(std::string_view key, const auto& visit) {
    const leveldb::Status status = db_->Get(PlainLevelDb::reading(), slice(key), &found_);
    if (status.IsNotFound()) return;
    check(status);
    visit(found_);
  }

  void ascend(std::string_view from, const auto& visit) {
    const auto row = db_.iterator();
    row->Seek(slice(from));
    while (row->Valid() && visit(viewOf(row->key()), viewOf(row->value()))) row->Next();
    check(row->status());
  }

  void descend(std::string_view from, const auto& visit) {
    const auto row = db_.iterator();
    row->Seek(slice(from));
    if (!row->Valid()) {
      row->SeekToLast();
    } else if (row->key() != slice(from)) {
      row->Prev();
    }
    while (row->Valid() && visit(viewOf(row->key()), viewOf(row->value()))) row->Prev();
    check(row->status());
  }

 private:
  PlainLevelDb db_;
  leveldb::WriteBatch writes_;
  std::string found_;
};

template <class K, class V>
using LevelDbEngine = RowEngine<Store, K, V>;

const bool kAdded = addEngine<LevelDbEngine>("leveldb", Medium::kDisk);

}  // namespace
}  // namespace bench::keys::leveldb_engine
