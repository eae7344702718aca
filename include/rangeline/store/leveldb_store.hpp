#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <leveldb/db.h>
#include <leveldb/env.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_compaction.hpp"
#include "rangeline/store/detail/leveldb_database.hpp"
#include "rangeline/store/detail/leveldb_writer.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline {

namespace detail {
struct LevelDbStoreTesting;
}  // namespace detail

/// Pass one to `LevelDbStore::open`. These may differ from one opening to the next.
struct LevelDbOptions {
  /// Whether each write waits for the disk, and so survives power loss. An OK write always survives
  /// the process being killed.
  bool sync = false;
  /// Memory for recently read blocks, uncompressed.
  std::size_t blockCacheBytes = std::size_t{48} << 20;
  /// A `leveldb::Env` for LevelDB's file operations, to inject faults; null for the default. It
  /// must outlive the store and its readers.
  leveldb::Env* env = nullptr;
};

/// A `Store` in a folder of its own, on LevelDB. Errors name the folder; damage is `DataLoss`.
class LevelDbStore final : public Store {
 public:
  /// Opens the store in the folder `path`, or creates one if the folder is missing or empty. These
  /// refusals change nothing:
  ///  - `Unavailable`: the folder is in use, by this process or another.
  ///  - `FailedPrecondition`: `path` is a file, holds something else, or is of a newer format.
  ///  - `DataLoss`: the RANGELINE file is damaged, or the CURRENT file or the log is missing.
  static absl::StatusOr<std::shared_ptr<LevelDbStore>> open(const std::filesystem::path& path,
                                                            LevelDbOptions options = {}) {
    return openWithSizes(path, options, {});
  }

  std::shared_ptr<const StoreSnapshot> snapshot() const override { return writer_.snapshot(); }

  absl::Status sync() override {
    RANGELINE_DETAIL_TRY(checkOpen());
    return detail::LevelDbCompaction(writer_, "", "").flush();
  }

  /// Rewrites every file that overlaps the range, so that none holds its dead entries. An older
  /// snapshot or iterator that is still alive may hold some back, until a later call. The last step
  /// reopens LevelDB, to clear their keys from its MANIFEST: reads and writes wait for that, and it
  /// is left out while the store has any iterator, older snapshot or other compaction.
  /// `close()`, `sync()` and other compactions wait for the pass over the range that is under way.
  absl::Status compact(std::string_view from, std::string_view to) override {
    RANGELINE_DETAIL_TRY(checkOpen());
    if (from >= to) return absl::OkStatus();
    absl::Status status = detail::LevelDbCompaction(writer_, from, to).run();
    RANGELINE_DETAIL_TRY(checkOpen());
    return status;
  }

  /// The compressed bytes that the range takes in table files. The latest writes, up to 32 MiB, are
  /// not yet in any.
  absl::StatusOr<std::uint64_t> approximateBytes(std::string_view from,
                                                 std::string_view to) const override {
    const leveldb::Range range(detail::toSlice(from), detail::toSlice(to));
    std::uint64_t bytes = 0;
    RANGELINE_DETAIL_TRY(writer_.database().use([&](leveldb::DB& db) {
      db.GetApproximateSizes(&range, 1, &bytes);
      return leveldb::Status::OK();
    }));
    return bytes;
  }

 private:
  friend struct detail::LevelDbStoreTesting;

  static absl::StatusOr<std::shared_ptr<LevelDbStore>> openWithSizes(
      const std::filesystem::path& path, LevelDbOptions options, detail::LevelDbSizes sizes) {
    auto database = std::make_shared<detail::LevelDbDatabase>(path);
    RANGELINE_DETAIL_TRY(database->open(options.blockCacheBytes, options.env, sizes));
    return std::shared_ptr<LevelDbStore>(new LevelDbStore(std::move(database), options.sync));
  }

  LevelDbStore(std::shared_ptr<detail::LevelDbDatabase> database, bool sync)
      : writer_(std::move(database), sync) {}

  absl::Status commit(StoreBatch batch) override { return writer_.write(batch); }
  void release() override { writer_.database().close(); }

  detail::LevelDbWriter writer_;
};

}  // namespace rangeline
