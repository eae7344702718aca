#pragma once

#include <absl/status/status.h>
#include <leveldb/db.h>
#include <leveldb/write_batch.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_database.hpp"
#include "rangeline/store/detail/leveldb_pacer.hpp"
#include "rangeline/store/detail/leveldb_snapshot.hpp"
#include "rangeline/store/detail/merge_gate.hpp"
#include "rangeline/store/detail/write_versions.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// Makes every write to a database, one at a time, and keeps the snapshot of the latest. Every
/// member may be called from any thread.
class LevelDbWriter {
 public:
  LevelDbWriter(std::shared_ptr<LevelDbDatabase> database, bool sync, std::size_t writeBufferBytes)
      : database_(std::move(database)), gate_(sync ? 0 : writeBufferBytes / 2) {
    options_.sync = sync;
  }

  LevelDbDatabase& database() const { return *database_; }

  std::shared_ptr<const StoreSnapshot> snapshot() const {
    const std::lock_guard lock(snapshotMutex_);
    if (!snapshot_) snapshot_ = std::make_shared<LevelDbSnapshot>(database_, versions_, version_);
    return snapshot_;
  }

  absl::Status write(StoreBatch writes) {
    leveldb::WriteBatch batch;
    for (auto& [key, value] : writes) {
      value ? batch.Put(key, *value) : batch.Delete(key);
      if (value) std::string().swap(*value);  // A large batch is then not held twice.
    }
    std::unique_lock lock(writeMutex_);
    gate_.admit(lock, batch.ApproximateSize(), writes.size());
    // A snapshot that was pinned for nothing would keep the old files through a compaction.
    if (writes.empty()) return append(&batch);
    pacer_.wait(*database_, batch.ApproximateSize());
    beginWrite(writes);
    absl::Status status = append(&batch);
    finishWrite();
    return status;
  }

  /// Touches `keys`, flushes the memtable, and merges down the files from `first` to `last`.
  absl::Status touchAndMerge(const std::set<std::string>& keys, leveldb::Slice first,
                             leveldb::Slice last) {
    const std::lock_guard mergeLock(mergeMutex_);
    std::unique_lock lock(writeMutex_);
    const MergeGate::Merge merge(gate_, lock);
    RANGELINE_DETAIL_TRY(touchAndFlush(keys));
    lock.unlock();
    return database_->use([&](leveldb::DB& db) {
      db.CompactRange(&first, &last);
      return leveldb::Status::OK();
    });
  }

  /// See `LevelDbDatabase::renewManifest`.
  absl::Status renewManifest() {
    const std::lock_guard mergeLock(mergeMutex_);
    const std::lock_guard lock(writeMutex_);
    // `CompactRange` returns nothing; its failure shows in a write.
    leveldb::WriteBatch nothing;
    RANGELINE_DETAIL_TRY(append(&nothing));
    return database_->renewManifest();
  }

 private:
  /// Writes each key as it already is, present or absent, and then starts to flush the memtable.
  /// Needs `writeMutex_`.
  absl::Status touchAndFlush(const std::set<std::string>& keys) {
    RANGELINE_DETAIL_ASSIGN(leveldb::WriteBatch batch, database_->rewriteOf(keys));
    RANGELINE_DETAIL_TRY(append(&batch));
    // A null batch forces the flush. `CompactRange` sends one too, but hides its failure, and
    // LevelDB drops one that queues behind another write.
    RANGELINE_DETAIL_TRY(append(nullptr));
    // `CompactRange` will end the new log too, and `LevelDbRecovery` needs a record in every log
    // that has ended.
    batch.Clear();
    return append(&batch);
  }

  /// Ends the current snapshot, and pins it for any readers that it has.
  void beginWrite(const StoreBatch& writes) {
    std::unique_lock lock(snapshotMutex_);
    const std::shared_ptr<const LevelDbSnapshot> ended = std::move(snapshot_);
    const std::uint64_t version = ++version_;
    lock.unlock();
    if (ended.use_count() > 1) ended->pin();
    versions_->begin(version, writes);
  }

  /// A snapshot that was read during the write may lack it, and then serves no later reader.
  void finishWrite() {
    versions_->finish(version_);
    const std::lock_guard lock(snapshotMutex_);
    if (snapshot_ && snapshot_->isPinned()) snapshot_.reset();
  }

  /// After a failed append LevelDB accepts writes and then loses them. `Store` guards against that
  /// too, but does not see the writes of a compaction.
  absl::Status append(leveldb::WriteBatch* batch) {
    if (!error_.ok()) return annotate(error_, "reopen the store to write again; a write failed");
    error_ = database_->use([&](leveldb::DB& db) { return db.Write(options_, batch); });
    return error_;
  }

  std::shared_ptr<LevelDbDatabase> database_;
  leveldb::WriteOptions options_;
  std::shared_ptr<WriteVersions> versions_ = std::make_shared<WriteVersions>();

  std::mutex mergeMutex_;  ///< held to start a new log by force; taken first
  std::mutex writeMutex_;
  MergeGate gate_;
  LevelDbPacer pacer_;
  absl::Status error_;

  mutable std::mutex snapshotMutex_;  ///< never held while writing, which may wait for the disk
  mutable std::shared_ptr<const LevelDbSnapshot> snapshot_;
  std::uint64_t version_ = 0;  ///< of the last write that has begun; changing it needs both locks
};

}  // namespace rangeline::detail
