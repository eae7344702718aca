#pragma once

#include <lmdb.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bench {

/// LMDB with no sync, writing through its map. Keys and rows are anything with `data` and `size`.
class PlainLmdb {
  template <auto Free>
  struct Freeing {
    void operator()(auto* handle) const { Free(handle); }
  };
  using Transaction = std::unique_ptr<MDB_txn, Freeing<mdb_txn_abort>>;

 public:
  /// One read transaction and one cursor, which are renewed for each query.
  class Reader {
   public:
    /// The time for which the transaction holds a snapshot.
    using Reading = std::unique_ptr<MDB_txn, Freeing<mdb_txn_reset>>;

    Reader(const PlainLmdb& db, MDB_dbi walked) : transaction_(db.begin(MDB_RDONLY)) {
      MDB_cursor* cursor = nullptr;
      check(mdb_cursor_open(transaction_.get(), walked, &cursor));
      cursor_.reset(cursor);
      mdb_txn_reset(transaction_.get());
    }

    /// Allows `find`.
    [[nodiscard]] Reading startReading() {
      check(mdb_txn_renew(transaction_.get()));
      return Reading(transaction_.get());
    }

    /// Also allows `seek` and `go`.
    [[nodiscard]] Reading startWalking() {
      Reading reading = startReading();
      check(mdb_cursor_renew(reading.get(), cursor_.get()));
      return reading;
    }

    bool find(MDB_dbi database, const auto& key) {
      MDB_val wanted = toVal(key);
      return isFound(mdb_get(transaction_.get(), database, &wanted, &row_));
    }

    /// Goes to the first key at or after `target`.
    bool seek(const auto& target) {
      key_ = toVal(target);
      return go(MDB_SET_RANGE);
    }

    bool go(MDB_cursor_op move) {
      return isFound(mdb_cursor_get(cursor_.get(), &key_, &row_, move));
    }

    std::string_view key() const { return {static_cast<const char*>(key_.mv_data), key_.mv_size}; }
    std::string_view row() const { return {static_cast<const char*>(row_.mv_data), row_.mv_size}; }

   private:
    static bool isFound(int code) {
      if (code == MDB_SUCCESS) return true;
      if (code != MDB_NOTFOUND) check(code);
      return false;
    }

    Transaction transaction_;
    std::unique_ptr<MDB_cursor, Freeing<mdb_cursor_close>> cursor_;
    MDB_val key_{};
    MDB_val row_{};
  };

  explicit PlainLmdb(const std::filesystem::path& folder) {
    MDB_env* environment = nullptr;
    check(mdb_env_create(&environment));
    environment_.reset(environment);
    check(mdb_env_set_maxdbs(environment, 2));
    check(mdb_env_set_mapsize(environment, std::size_t{8} << 30));
    check(mdb_env_open(environment, folder.c_str(), MDB_NOSYNC | MDB_WRITEMAP | MDB_NOTLS, 0600));
  }

  /// Opens or creates it. Null is the unnamed database, which a transaction need not look up.
  MDB_dbi database(const char* name) {
    Transaction creating = begin(0);
    MDB_dbi opened = 0;
    check(mdb_dbi_open(creating.get(), name, MDB_CREATE, &opened));
    check(mdb_txn_commit(creating.release()));
    return opened;
  }

  /// Commits as one all that `fill(put)` passes to `put(database, key, row)`.
  void write(const auto& fill) {
    Transaction writing = begin(0);
    fill([&](MDB_dbi target, const auto& key, std::string_view row) {
      MDB_val keyBytes = toVal(key);
      MDB_val rowBytes = toVal(row);
      check(mdb_put(writing.get(), target, &keyBytes, &rowBytes, 0));
    });
    check(mdb_txn_commit(writing.release()));
  }

  void compactInto(const std::filesystem::path& folder) const {
    check(mdb_env_copy2(environment_.get(), folder.c_str(), MDB_CP_COMPACT));
  }

 private:
  static void check(int code) {
    if (code != MDB_SUCCESS) throw std::runtime_error(std::string("LMDB: ") + mdb_strerror(code));
  }

  static MDB_val toVal(const auto& bytes) {
    return {bytes.size(), const_cast<char*>(bytes.data())};
  }

  Transaction begin(unsigned flags) const {
    MDB_txn* transaction = nullptr;
    check(mdb_txn_begin(environment_.get(), nullptr, flags, &transaction));
    return Transaction(transaction);
  }

  std::unique_ptr<MDB_env, Freeing<mdb_env_close>> environment_;
};

}  // namespace bench
