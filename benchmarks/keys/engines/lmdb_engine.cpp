// Binary rows on LMDB.

#include "../../engines/plain_lmdb.hpp"
#include "row_engine.hpp"

namespace bench::keys::lmdb_engine {
namespace {

class Store {
 public:
  explicit Store(const std::filesystem::path& folder) : db_(folder) {}

  void write(const auto& fill) {
    db_.write([&](const auto& put) {
      fill([&](std::string_view key, std::string_view row) { put(rows_, key, row); });
    });
  }

  void get(std::string_view key, const auto& visit) {
    const auto reading = reader_.startReading();
    if (reader_.find(rows_, key)) visit(reader_.row());
  }

  void ascend(std::string_view from, const auto& visit) {
    const auto reading = reader_.startWalking();
    walk(from.empty() ? reader_.go(MDB_FIRST) : reader_.seek(from), MDB_NEXT, visit);
  }

  void descend(std::string_view from, const auto& visit) {
    const auto reading = reader_.startWalking();
    if (!reader_.seek(from)) return walk(reader_.go(MDB_LAST), MDB_PREV, visit);
    walk(reader_.key() == from || reader_.go(MDB_PREV), MDB_PREV, visit);
  }

 private:
  void walk(bool found, MDB_cursor_op step, const auto& visit) {
    while (found && visit(reader_.key(), reader_.row())) found = reader_.go(step);
  }

  PlainLmdb db_;
  MDB_dbi rows_ = db_.database(nullptr);
  PlainLmdb::Reader reader_{db_, rows_};
};

template <class K, class V>
using LmdbEngine = RowEngine<Store, K, V>;

const bool kAdded = addEngine<LmdbEngine>("lmdb", Medium::kDisk);

}  // namespace
}  // namespace bench::keys::lmdb_engine
