#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>
#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_manifest.hpp"
#include "rangeline/store/detail/leveldb_recovery.hpp"
#include "rangeline/store/detail/store_folder.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

inline leveldb::Slice toSlice(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

/// An open LevelDB, shared by a store and its readers. Every member may be called from any thread.
///
/// LevelDB must outlive its snapshots and iterators, so they are kept here and only lent out:
/// `close()` can then take them back from readers that are still alive.
class LevelDbDatabase {
 public:
  /// A snapshot or an iterator; both are null once the database is closed.
  struct Resource {
    const leveldb::Snapshot* snapshot = nullptr;  ///< read it only inside `use`
    std::unique_ptr<leveldb::Iterator> iterator;
    absl::Status absence;  ///< why both are null
    /// Guards `iterator`. One each, so that readers do not contend as they step.
    std::mutex mutex;
  };
  using Loan = std::list<Resource>::iterator;

  /// `path` names the store in errors, and is opened by `open`.
  explicit LevelDbDatabase(std::filesystem::path path) : path_(std::move(path)) {}

  /// Call it once, before sharing the object.
  absl::Status open(std::size_t blockCacheBytes, leveldb::Env* env) {
    absl::StatusOr<StoreFolder> folder = StoreFolder::claim(path_);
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
    options_.write_buffer_size = kWriteBufferBytes;
    options_.max_file_size = kTableBytes;
    options_.info_log = logger_.get();
    options_.block_cache = cache_.get();
    options_.filter_policy = filter_.get();
    if (env != nullptr) options_.env = env;
    if (!folder_->isNew())
      RANGELINE_DETAIL_TRY(check(LevelDbRecovery(*options_.env, folder_->path()).prepare()));
    return openDb();
  }

  /// Reopens the database, keeping the folder, so that its MANIFEST forgets erased keys. Does
  /// nothing while anything is lent or in use. If it cannot be reopened, every later call fails.
  absl::Status renewManifest() {
    const std::unique_lock lock(useMutex_, std::try_to_lock);
    if (!lock || closing_ || !db_) return absl::OkStatus();
    if (const std::lock_guard resourcesLock(resourcesMutex_); !resources_.empty())
      return absl::OkStatus();
    db_.reset();
    const leveldb::Status reset = resetCompactionPointers(*options_.env, folder_->path());
    options_.create_if_missing = false;
    lost_ = annotate(openDb(), "reopen the store; a compaction failed");
    return db_ ? check(reset) : lost_;
  }

  /// Waits for the calls under way, then frees the folder.
  void close() {
    closing_ = true;
    const std::lock_guard lock(useMutex_);
    {
      const std::lock_guard resourcesLock(resourcesMutex_);
      for (Resource& resource : resources_) release(resource, storeClosed());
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

  /// A resource that `fill(leveldb::DB&, Resource&)` has filled, or an empty one if the database is
  /// closed. It must be given back.
  template <class Fill>
  Loan lend(const Fill& fill) {
    std::unique_lock lock(resourcesMutex_);
    const auto loan = resources_.emplace(resources_.end());
    lock.unlock();
    absl::Status status = use([&](leveldb::DB& db) {
      fill(db, *loan);
      return leveldb::Status::OK();
    });
    if (!status.ok()) {
      const std::lock_guard resourceLock(loan->mutex);
      loan->absence = std::move(status);
    }
    return loan;
  }

  void giveBack(Loan loan) {
    const std::lock_guard lock(resourcesMutex_);
    release(*loan, absl::OkStatus());
    resources_.erase(loan);
  }

  /// Translates one of LevelDB's statuses.
  absl::Status check(const leveldb::Status& status) const {
    return status.ok() ? absl::OkStatus() : named(translate(status));
  }

 private:
  static constexpr int kBloomBitsPerKey = 10;
  static constexpr std::size_t kWriteBufferBytes = std::size_t{16} << 20;
  static constexpr std::size_t kTableBytes = std::size_t{32} << 20;

  absl::Status openDb() {
    leveldb::DB* opened = nullptr;
    RANGELINE_DETAIL_TRY(check(leveldb::DB::Open(options_, folder_->path().string(), &opened)));
    std::unique_ptr<leveldb::DB> db(opened);
    // LevelDB does not wait for its new CURRENT file, which `LevelDbRecovery` relies on.
    RANGELINE_DETAIL_TRY(named(folder_->sync()));
    db_ = std::move(db);
    return absl::OkStatus();
  }

  /// LevelDB tells the kinds of I/O error apart only in its text.
  [[gnu::cold]] static absl::Status translate(const leveldb::Status& status) {
    const std::string text = status.ToString();
    const auto causeIs = [&](int number) {
      return text.ends_with(": " + std::generic_category().message(number));
    };
    const bool tableIsCutShort = causeIs(EINVAL) && text.find(".ldb: ") != std::string::npos;
    if (status.IsCorruption() || status.IsNotFound() || tableIsCutShort) {
      return damaged(fmt::format("a file ({})", text));
    }
    if (text.starts_with("IO error: lock ")) return folderInUse();
    if (!status.IsIOError()) return failedPrecondition("LevelDB refuses it ({})", text);
    for (const int number : {ENOSPC, EDQUOT, EFBIG, EMFILE, EACCES, EROFS}) {
      if (causeIs(number)) return {codeOfErrno(number), text};
    }
    return absl::InternalError(text);
  }

  absl::Status named(const absl::Status& status) const {
    return annotate(status, fmt::format("store {}", quote(path_.string())));
  }

  void release(Resource& resource, absl::Status reason) {
    const std::lock_guard lock(resource.mutex);
    resource.absence = std::move(reason);
    resource.iterator.reset();
    if (resource.snapshot != nullptr) db_->ReleaseSnapshot(resource.snapshot);
    resource.snapshot = nullptr;
  }

  std::filesystem::path path_;

  // The database is destroyed before what it uses, and the folder is freed last.
  std::optional<StoreFolder> folder_;
  std::unique_ptr<leveldb::Logger> logger_;
  std::unique_ptr<leveldb::Cache> cache_;
  std::unique_ptr<const leveldb::FilterPolicy> filter_;
  leveldb::Options options_;
  std::unique_ptr<leveldb::DB> db_;
  absl::Status lost_;  ///< why `db_` is null though the store is open

  // Locks are taken in this order, and a resource's own comes last.
  std::atomic<bool> closing_ = false;
  std::shared_mutex useMutex_;
  std::mutex resourcesMutex_;
  std::list<Resource> resources_;
};

}  // namespace rangeline::detail
