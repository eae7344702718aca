// Binary rows on LMDB, with a database for each index.

#include <string>
#include <utility>

#include "binary_row.hpp"
#include "engine.hpp"
#include "plain_lmdb.hpp"

namespace bench::lmdb_engine {
namespace {

template <class V>
class LmdbEngine final : public Engine {
 public:
  explicit LmdbEngine(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void write(const Batch& batch) override {
    db_.write([&](const auto& put) {
      for (const auto& record : std::get<Records<V>>(batch)) {
        const std::string_view row = encodeRow(*record.value, buffer_);
        put(latest_, RowKey(record.key), row);
        put(history_, RowKey(record.key, record.value->time), row);
      }
    });
  }

  Digest get(Key key) override {
    const auto reading = reader_.startReading();
    RowDigester<V> rows;
    if (reader_.find(latest_, RowKey(key))) add(key, rows);
    return rows.digest();
  }

  Digest range(Key key, Time from, Time to) override {
    const auto reading = reader_.startWalking();
    const RowKey last(key, to);
    RowDigester<V> rows;
    for (bool found = reader_.seek(RowKey(key, from));
         found && std::memcmp(reader_.key().data(), last.data(), last.size()) <= 0;
         found = reader_.go(MDB_NEXT)) {
      add(key, rows);
    }
    return rows.digest();
  }

  Digest latest(Key key, std::size_t count) override {
    const auto reading = reader_.startWalking();
    RowDigester<V> rows;
    for (bool found = reader_.go(reader_.seek(RowKey(key, kEndOfTime)) ? MDB_PREV : MDB_LAST);
         found && RowKey::keyOf(reader_.key().data()) == key; found = reader_.go(MDB_PREV)) {
      add(key, rows);
      if (rows.digest().rows() == count) break;
    }
    return rows.digest();
  }

  Digest scan() override {
    RowDigester<V> rows;
    visitHistory([&] { add(RowKey::keyOf(reader_.key().data()), rows); });
    return rows.digest();
  }

  double sum() override {
    double total = 0;
    visitHistory([&] { total += priceOf(reader_.row().data()); });
    return total;
  }

  /// LMDB compacts only into a copy.
  void compact() override {
    const std::filesystem::path copy = folder_ / "copy";
    std::filesystem::create_directory(copy);
    db_.compactInto(copy);
    std::filesystem::rename(copy / "data.mdb", folder_ / "data.mdb");
  }

 private:
  void add(Key key, RowDigester<V>& rows) const {
    rows.add(key, reader_.row().data(), reader_.row().size());
  }

  template <class Visit>
  void visitHistory(Visit visit) {
    const auto reading = reader_.startWalking();
    for (bool found = reader_.go(MDB_FIRST); found; found = reader_.go(MDB_NEXT)) visit();
  }

  std::filesystem::path folder_;
  PlainLmdb db_{folder_};
  MDB_dbi history_ = db_.database("history");
  MDB_dbi latest_ = db_.database("latest");
  PlainLmdb::Reader reader_{db_, history_};
  std::string buffer_;
};

const bool kAdded = addEngine<LmdbEngine>("lmdb", Medium::kDisk);

}  // namespace
}  // namespace bench::lmdb_engine
