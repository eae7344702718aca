// Binary rows on LevelDB.

#include <leveldb/db.h>
#include <leveldb/write_batch.h>

#include "binary_row.hpp"
#include "engine.hpp"
#include "plain_leveldb.hpp"

namespace bench::leveldb_engine {
namespace {

using plain_leveldb::slice;

template <class V>
class LevelDbEngine final : public Engine {
 public:
  explicit LevelDbEngine(const std::filesystem::path& folder) : db_(folder) {}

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
    check(db_->Get(PlainLevelDb::reading(), slice(RowKey(key)), &found_));
    RowDigester<V> rows;
    rows.add(key, found_.data(), found_.size());
    return rows.digest();
  }

  Digest range(Key key, Time from, Time to) override {
    const RowKey last(key, to);
    RowDigester<V> rows;
    const auto row = db_.iterator();
    row->Seek(slice(RowKey(key, from)));
    for (; row->Valid() && row->key().compare(slice(last)) <= 0; row->Next()) add(key, *row, rows);
    check(row->status());
    return rows.digest();
  }

  Digest latest(Key key, std::size_t count) override {
    const RowKey end(key, kEndOfTime);
    const leveldb::Slice prefix(end.data(), RowKey::kPrefixBytes);
    RowDigester<V> rows;
    const auto row = db_.iterator();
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

  template <class Visit>
  void visitHistory(Visit visit) {
    const auto row = db_.iterator();
    for (row->SeekToFirst(); row->Valid() && row->key()[0] == RowKey::kHistoryTag; row->Next()) {
      visit(*row);
    }
    check(row->status());
  }

  PlainLevelDb db_;
  leveldb::WriteBatch writes_;
  std::string buffer_;
  std::string found_;
};

const bool kAdded = addEngine<LevelDbEngine>("leveldb", Medium::kDisk);

}  // namespace
}  // namespace bench::leveldb_engine
