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

#include "rangeline/base/detail/access.hpp"
#include "rangeline/store/detail/leveldb_sizes.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline {

namespace detail {
class LevelDbImage;
class LevelDbWriter;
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
  /// Whether a missing or empty folder is `NotFound`, so that a mistyped path creates nothing.
  bool mustExist = false;
  /// Whether to read the folder as it is now, with every write acknowledged so far, even while
  /// another process writes to it. This takes no lock and changes no file. Later writes are not
  /// seen, and this store's own are `FailedPrecondition`.
  bool readOnly = false;
};

/// A `Store` in a folder of its own, on LevelDB. Errors name the folder; damage is `DataLoss`.
class LevelDbStore final : public Store {
 public:
  /// Opens the store in the folder `path`, or creates one if the folder is missing or empty. These
  /// refusals change nothing:
  ///  - `NotFound`: there is no store, and `mustExist` or `readOnly` is set.
  ///  - `Unavailable`: the folder is open for writing, in this process or another.
  ///  - `FailedPrecondition`: `path` is a file, holds something else, or is of a newer format.
  ///  - `DataLoss`: the RANGELINE file is damaged, or the CURRENT file or the log is missing.
  static absl::StatusOr<std::shared_ptr<LevelDbStore>> open(const std::filesystem::path& path,
                                                            LevelDbOptions options = {}) {
    // Naming LevelDB here keeps it in a link that has the library before the compiled store.
    if (options.env == nullptr) options.env = leveldb::Env::Default();
    return openWithSizes(path, options, {});
  }

  std::shared_ptr<const StoreSnapshot> snapshot() const override;

  /// Moves the latest writes to a table file, which LevelDB syncs.
  absl::Status sync() override;

  /// Rewrites every file that overlaps the range, so that none holds its dead entries. An older
  /// snapshot or iterator that is still alive may hold some back, until a later call. The last step
  /// reopens LevelDB, to clear their keys from its MANIFEST: reads and writes wait for that, and it
  /// is left out while the store has any iterator, older snapshot or other compaction.
  /// `close()`, `sync()` and other compactions wait for the pass over the range that is under way.
  absl::Status compact(std::string_view from, std::string_view to) override;

  /// The compressed bytes that the range takes in table files. The latest writes, up to 32 MiB, are
  /// not yet in any.
  absl::StatusOr<std::uint64_t> approximateBytes(std::string_view from,
                                                 std::string_view to) const override;

 private:
  friend struct detail::LevelDbStoreTesting;

  static absl::StatusOr<std::shared_ptr<LevelDbStore>> openWithSizes(
      const std::filesystem::path& path, LevelDbOptions options, detail::LevelDbSizes sizes);

  explicit LevelDbStore(std::shared_ptr<detail::LevelDbWriter> writer)
      : writer_(std::move(writer)) {
    // Each open table file keeps its index, which has an entry for each page.
    detail::Access::internals<Store>(*this).storedBytesPerHeldByte = 32;
  }

  explicit LevelDbStore(std::shared_ptr<detail::LevelDbImage> image) : image_(std::move(image)) {
    detail::Access::internals<Store>(*this).isReadOnly = true;
  }

  absl::Status commit(StoreBatch batch) override;
  void release() override;

  // It has one of these two.
  std::shared_ptr<detail::LevelDbWriter> writer_;
  std::shared_ptr<detail::LevelDbImage> image_;
};

}  // namespace rangeline

// The CMake target rangeline::compiled has the definitions if it has found LevelDB.
#ifndef RANGELINE_DETAIL_COMPILED_LEVELDB
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the members above
#include "rangeline/store/detail/leveldb_definitions.hpp"
#endif
