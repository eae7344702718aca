#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>
#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>
#include <leveldb/write_batch.h>

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_calls.hpp"
#include "rangeline/store/detail/leveldb_manifest.hpp"
#include "rangeline/store/detail/leveldb_recovery.hpp"
#include "rangeline/store/detail/leveldb_sizes.hpp"
#include "rangeline/store/detail/leveldb_split_keys.hpp"
#include "rangeline/store/detail/store_folder.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// An open LevelDB, shared by a store and its readers. Every member may be called from any thread.
///
/// LevelDB must outlive its iterators, so they are kept here: `close()` can then take them from
/// readers that are still alive.
class LevelDbDatabase {
 public:
  struct OpenIterator {
    std::unique_ptr<leveldb::Iterator> iterator;  ///< null once the database is closed
    absl::Status absence;                         ///< why it is null
    /// Guards `iterator`. One each, so that readers do not contend as they step.
    std::mutex mutex;
  };
  using IteratorHandle = std::list<OpenIterator>::iterator;

  /// `path` names the store in errors, and is opened by `open`.
  explicit LevelDbDatabase(std::filesystem::path path) : path_(std::move(path)) {}

  /// Claims the folder and opens LevelDB in it. Call it once, before sharing the object.
  [[gnu::cold]] absl::Status open(std::size_t blockCacheBytes, leveldb::Env* env,
                                  LevelDbSizes sizes, FolderUse use) {
    absl::StatusOr<StoreFolder> folder = StoreFolder::claim(path_, use);
    if (!folder.ok()) return named(folder.status());
    folder_.emplace(*std::move(folder));

    // The LOG file would keep the keys that bound each compaction, erased ones among them.
    leveldb::Logger* logger = nullptr;
    RANGELINE_DETAIL_TRY(check(leveldb::Env::Default()->NewLogger("/dev/null", &logger)));
    logger_.reset(logger);
    cache_.reset(leveldb::NewLRUCache(blockCacheBytes));
    filter_.reset(leveldb::NewBloomFilterPolicy(kBloomBitsPerKey));

    options_.create_if_missing = folder_->isNew();
    options_.paranoid_checks = true;
    options_.write_buffer_size = sizes.writeBufferBytes;
    options_.max_file_size = sizes.tableBytes;
    options_.block_size = kBlockBytes;
    options_.info_log = logger_.get();
    options_.block_cache = cache_.get();
    options_.filter_policy = filter_.get();
    if (env != nullptr) options_.env = env;
    if (folder_->isNew()) return openDb();

    LevelDbRecovery recovery(*options_.env, folder_->path());
    RANGELINE_DETAIL_TRY(check(recovery.prepare()));
    return openDb(recovery.version().splitKeys());
  }

  /// Reopens the database, keeping the folder, so that its MANIFEST forgets erased keys. Does
  /// nothing while it has an iterator or is in use. If it cannot be reopened, every later call
  /// fails.
  [[gnu::cold]] absl::Status renewManifest() {
    const std::unique_lock lock(useMutex_, std::try_to_lock);
    if (!lock || closing_ || !db_) return absl::OkStatus();
    if (const std::lock_guard iteratorsLock(iteratorsMutex_); !iterators_.empty())
      return absl::OkStatus();
    db_.reset();
    const leveldb::Status reset = resetCompactionPointers(*options_.env, folder_->path());
    options_.create_if_missing = false;
    lost_ = annotate(openDb(), "reopen the store; a compaction failed");
    return db_ ? check(reset) : lost_;
  }

  /// Waits for the calls under way, then frees the folder.
  [[gnu::cold]] void close() {
    closing_ = true;
    const std::lock_guard lock(useMutex_);
    {
      const std::lock_guard iteratorsLock(iteratorsMutex_);
      for (OpenIterator& open : iterators_) {
        const std::lock_guard iteratorLock(open.mutex);
        open.absence = storeClosed();
        open.iterator.reset();
      }
    }
    db_.reset();
    cache_.reset();
    logger_.reset();
    folder_.reset();
  }

  /// Runs `action(leveldb::DB&)`, which returns a `leveldb::Status`, unless the database is closed.
  template <class Action>
  absl::Status use(const Action& action) {
    // Checked before locking too, or a stream of readers could keep `close()` waiting.
    if (closing_) return storeClosed();
    const std::shared_lock lock(useMutex_);
    if (closing_) return storeClosed();
    return db_ ? check(action(*db_)) : lost_;
  }

  absl::Status checkOpen() const { return closing_ ? storeClosed() : absl::OkStatus(); }

  /// See `StoreFolder::raiseFormat`. Only the store's writer calls it, so never during `close()`.
  absl::Status raiseFormat(std::uint64_t format) { return named(folder_->raiseFormat(format)); }

  /// The key's latest value, or nothing.
  absl::StatusOr<std::optional<std::string>> get(std::string_view key) {
    std::optional<std::string> value;
    RANGELINE_DETAIL_TRY(use([&](leveldb::DB& db) {
      leveldb::Status status = db.Get(verifiedRead(), toSlice(key), &value.emplace());
      // A table file that has gone is also `NotFound`, but with the file's name as its message.
      if (!status.IsNotFound() || status.ToString() != "NotFound: ") return status;
      value.reset();
      return leveldb::Status::OK();
    }));
    return value;
  }

  /// A batch that writes each key as it already is, present or absent.
  absl::StatusOr<leveldb::WriteBatch> rewriteOf(const std::set<std::string>& keys) {
    leveldb::WriteBatch batch;
    for (const std::string& key : keys) {
      RANGELINE_DETAIL_ASSIGN(const std::optional<std::string> value, get(key));
      value ? batch.Put(key, *value) : batch.Delete(key);
    }
    return batch;
  }

  /// An iterator over the latest state, or an empty one if the database is closed. It must be
  /// passed to `closeIterator`.
  IteratorHandle openIterator() {
    std::unique_lock lock(iteratorsMutex_);
    const auto handle = iterators_.emplace(iterators_.end());
    lock.unlock();
    absl::Status status = use([&](leveldb::DB& db) {
      handle->iterator.reset(db.NewIterator(verifiedRead()));
      return leveldb::Status::OK();
    });
    if (!status.ok()) {
      const std::lock_guard iteratorLock(handle->mutex);
      handle->absence = std::move(status);
    }
    return handle;
  }

  void closeIterator(IteratorHandle handle) {
    const std::lock_guard lock(iteratorsMutex_);
    iterators_.erase(handle);
  }

  /// Translates one of LevelDB's statuses.
  absl::Status check(const leveldb::Status& status) const {
    return status.ok() ? absl::OkStatus() : named(fromLevelDb(status));
  }

 private:
  static constexpr int kBloomBitsPerKey = 10;
  /// A seek reads and checks a block of every level, so a block holds little more than one page.
  static constexpr std::size_t kBlockBytes = 1024;

  /// Writing a split key again puts its newest version above both of its files, so that no
  /// compaction can bring an older one back. None may run before that.
  [[gnu::cold]] absl::Status openDb(const std::set<std::string>& splitKeys = {}) {
    std::unique_ptr<leveldb::DB>
        db;  // Destroying it waits for compactions, so the pause ends first.
    std::optional<CompactionPause> pause;
    if (!splitKeys.empty()) pause.emplace(*options_.env);
    leveldb::DB* opened = nullptr;
    RANGELINE_DETAIL_TRY(check(leveldb::DB::Open(options_, folder_->path().string(), &opened)));
    db.reset(opened);
    // LevelDB does not wait for its new CURRENT file, which `LevelDbRecovery` relies on.
    RANGELINE_DETAIL_TRY(named(folder_->sync()));
    db_ = std::move(db);
    if (splitKeys.empty()) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(leveldb::WriteBatch batch, rewriteOf(splitKeys));
    leveldb::WriteOptions synced;
    synced.sync = true;
    return check(db_->Write(synced, &batch));
  }

  absl::Status named(const absl::Status& status) const { return inStore(path_, status); }

  std::filesystem::path path_;

  // The database is destroyed before what it uses, and the folder is freed last.
  std::optional<StoreFolder> folder_;
  std::unique_ptr<leveldb::Logger> logger_;
  std::unique_ptr<leveldb::Cache> cache_;
  std::unique_ptr<const leveldb::FilterPolicy> filter_;
  leveldb::Options options_;
  std::unique_ptr<leveldb::DB> db_;
  absl::Status lost_;  ///< why `db_` is null though the store is open

  // Locks are taken in this order, and an iterator's own comes last.
  std::atomic<bool> closing_ = false;
  std::shared_mutex useMutex_;
  std::mutex iteratorsMutex_;
  std::list<OpenIterator> iterators_;
};

}  // namespace rangeline::detail
