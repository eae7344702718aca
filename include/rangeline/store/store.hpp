#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/listeners.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/snapshot_keepers.hpp"

namespace rangeline {

namespace detail {
class NameClaim;

/// Whether this thread holds the write lock of any mirror.
[[gnu::visibility("default")]] inline bool& threadIsWriting() {
  thread_local bool isWriting = false;
  return isWriting;
}

/// What the library keeps beside a store.
struct StoreInternals {
  Listeners onClose;
  SnapshotKeepers keepers;
  /// A shared library may have a flag of its own. All that use this store then still agree on one.
  bool& (*isThreadWriting)() = threadIsWriting;
  /// The store holds a byte in memory for each so many that it has stored, or none if this is 0.
  std::uint64_t storedBytesPerHeldByte = 0;
  bool isReadOnly = false;
};

inline absl::Status storeIsReadOnly() {
  return failedPrecondition("the store is read-only; open it without readOnly to write");
}

inline absl::Status storeClosed() {
  return failedPrecondition("the store is closed; open it again, and then its mirrors");
}
}  // namespace detail

/// Sets `key` to `value`, or deletes it when there is no value.
struct StoreWrite {
  std::string key;                   ///< the entry's key
  std::optional<std::string> value;  ///< none for a delete
};

/// Writes that take effect in order, and all together or not at all.
using StoreBatch = std::vector<StoreWrite>;

/// Walks a snapshot in the unsigned byte order of its keys. It starts on no entry, is used by one
/// thread at a time, and keeps alive what it reads. After an error it is not `valid()`.
class StoreIterator {
 public:
  virtual ~StoreIterator() = default;

  /// Moves to the first entry at or after `key`.
  virtual absl::Status seek(std::string_view key) = 0;
  /// Moves to the last entry before `key`.
  virtual absl::Status seekBefore(std::string_view key) = 0;
  /// Moves to the next entry. Needs `valid()`.
  virtual absl::Status next() = 0;
  /// Moves to the previous entry. Needs `valid()`.
  virtual absl::Status previous() = 0;

  /// Whether the iterator is on an entry.
  virtual bool valid() const = 0;
  /// The entry's key. Needs `valid()`. The bytes last until the next move, even if the store is
  /// closed.
  virtual std::string_view key() const = 0;
  /// The entry's value. Needs `valid()`. The bytes last as long as those of `key()`.
  virtual std::string_view value() const = 0;
};

/// A store's contents at one moment. Any thread may read it, and it keeps alive what it reads.
class StoreSnapshot {
 public:
  virtual ~StoreSnapshot() = default;

  /// The value of `key`, if it has one.
  virtual absl::StatusOr<std::optional<std::string>> get(std::string_view key) const = 0;
  /// A new iterator, which is on no entry.
  virtual std::unique_ptr<StoreIterator> iterator() const = 0;
};

/// Ordered bytes with atomic batches and snapshots: all that mirrors need of their storage. Every
/// member may be called from any thread.
///
/// A host may implement it. Mirrors call it once per page of rows, not per row. The laws:
///  - A snapshot holds every batch acknowledged before it was taken, and never part of a batch.
///  - After a crash, the batches that remain are a prefix of those written.
///  - Damage is reported as `DataLoss`, never returned as data.
class Store {
 public:
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  /// Applies a batch atomically. A batch that fails or throws may prove wholly present or wholly
  /// absent. Every later write then fails too, until the store is opened again.
  absl::Status write(StoreBatch batch) {
    const std::lock_guard lock(writeMutex_);
    RANGELINE_DETAIL_TRY(checkOpen());
    if (internals_.isReadOnly) return detail::storeIsReadOnly();
    if (isMidCommit_) writeError_ = absl::AbortedError("it threw an exception");
    if (!writeError_.ok()) {
      return detail::annotate(writeError_, "reopen the store to write again; a write failed");
    }
    internals_.keepers.dropSnapshots();
    isMidCommit_ = true;
    writeError_ = commit(std::move(batch));
    isMidCommit_ = false;
    internals_.keepers.dropSnapshots();
    return writeError_;
  }

  /// The store's contents now. It is cheap enough to call for every query. Reads from the snapshot
  /// of a closed store fail.
  virtual std::shared_ptr<const StoreSnapshot> snapshot() const = 0;

  /// Returns once every batch acknowledged so far would survive a power loss.
  virtual absl::Status sync() = 0;

  /// Gives back the space of deleted and overwritten entries with keys in [`from`, `to`), except
  /// those that a live snapshot can see. Reads and writes go on meanwhile.
  virtual absl::Status compact(std::string_view from, std::string_view to) = 0;

  /// Roughly the space that entries with keys in [`from`, `to`) take.
  virtual absl::StatusOr<std::uint64_t> approximateBytes(std::string_view from,
                                                         std::string_view to) const = 0;

  /// Frees the store's folder at once. Mirrors, snapshots and cursors that are still open then get
  /// `FailedPrecondition`. Without this call, the store closes when the last of them is dropped.
  /// It calls the `onReady` of the subscriptions to its mirrors.
  void close() {
    {
      const std::lock_guard lock(writeMutex_);
      if (closed_.exchange(true)) return;
      internals_.keepers.dropSnapshots();
      release();
    }
    internals_.onClose.notify();
  }

  /// Returns OK, or `FailedPrecondition` once the store is closed.
  absl::Status checkOpen() const { return closed_ ? detail::storeClosed() : absl::OkStatus(); }

 protected:
  Store() = default;

  /// Applies a batch. Called by one thread at a time, and never after an error or `release()`.
  virtual absl::Status commit(StoreBatch batch) = 0;
  /// Frees what the store holds. Called at most once, by `close()`, while reads may be running.
  virtual void release() = 0;

 private:
  friend class detail::NameClaim;
  friend struct detail::Access;

  detail::StoreInternals& internals() { return internals_; }

  std::mutex writeMutex_;
  absl::Status writeError_;
  bool isMidCommit_ = false;
  std::atomic<bool> closed_ = false;
  detail::StoreInternals internals_;

  std::mutex catalogMutex_;
  std::set<std::string> openMirrors_;
};

}  // namespace rangeline
