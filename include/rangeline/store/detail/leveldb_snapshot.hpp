#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_database.hpp"
#include "rangeline/store/detail/leveldb_iterator.hpp"
#include "rangeline/store/detail/shared_iterator.hpp"
#include "rangeline/store/detail/write_versions.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// A database as of one write, without any of LevelDB's own snapshots.
///
/// While one of those is held, a compaction keeps both a key's deletion and its older value, and
/// may put them in two files. LevelDB 1.23 can later drop the deletion alone, and the key is back.
/// An iterator holds a state too, but by keeping the old files, so compactions keep one version.
///
/// So a snapshot reads the live database until the next write, which first pins it with an
/// iterator. From then on it reads through that iterator, but for keys that are known not to have
/// changed.
class LevelDbSnapshot final : public StoreSnapshot {
 public:
  /// Write `version` is the last that has begun.
  LevelDbSnapshot(std::shared_ptr<LevelDbDatabase> database,
                  std::shared_ptr<const WriteVersions> versions, std::uint64_t version)
      : database_(std::move(database)), versions_(std::move(versions)), version_(version) {}

  /// Must be called before the next write begins, if anyone may still read the snapshot.
  void pin() const {
    const std::lock_guard lock(mutex_);
    pinLocked();
  }

  bool isPinned() const {
    const std::lock_guard lock(mutex_);
    return state_ == State::kPinned;
  }

  absl::StatusOr<std::optional<std::string>> get(std::string_view key) const override {
    // A key that the write under way lacks reads the same before it and after it.
    if (state_ == State::kUnread &&
        (versions_->isFinished(version_) || !versions_->lacks(version_, key)))
      resolve();
    // The pinned iterator comes last, since its seek for an absent key steps over deleted ones.
    if (!mayBeDeleted(key)) {
      absl::StatusOr<std::optional<std::string>> value = database_->get(key);
      // This is asked after the read, as a write may have begun meanwhile. A key that is absent now
      // and has not been deleted since was absent then.
      const bool isAbsent = value.ok() && !value->has_value();
      if (!mayBeDeleted(key) && (isAbsent || !mayBePut(key))) return value;
    }
    return pinned_->get(key);
  }

  std::unique_ptr<StoreIterator> iterator() const override {
    resolve();
    if (state_ != State::kPinned) {
      auto own = std::make_unique<LevelDbIterator>(database_);
      // A write may have begun meanwhile.
      if (state_ != State::kPinned) return own;
    }
    return std::make_unique<SharedIteratorUser>(
        pinned_, [database = database_] { return database->checkOpen(); });
  }

 private:
  enum class State : std::uint8_t { kUnread, kLive, kPinned };

  /// The first read decides whether the snapshot holds write `version_`. If that is still under
  /// way, the read does not wait for it, and pins whichever state the database has.
  void resolve() const {
    if (state_ != State::kUnread) return;
    const std::lock_guard lock(mutex_);
    if (!versions_->isFinished(version_) && state_ == State::kUnread) pinLocked();
    if (state_ == State::kUnread) state_ = State::kLive;
  }

  void pinLocked() const {
    if (state_ == State::kPinned) return;
    pinned_ = std::make_shared<SharedIterator>(std::make_unique<LevelDbIterator>(database_));
    state_ = State::kPinned;
  }

  bool mayBePut(std::string_view key) const {
    return state_ == State::kPinned && versions_->mayHavePut(key, version_);
  }
  bool mayBeDeleted(std::string_view key) const {
    return state_ == State::kPinned && versions_->mayHaveDeleted(key, version_);
  }

  std::shared_ptr<LevelDbDatabase> database_;
  std::shared_ptr<const WriteVersions> versions_;
  std::uint64_t version_;

  mutable std::mutex mutex_;  ///< held to change `state_`
  mutable std::atomic<State> state_ = State::kUnread;
  mutable std::shared_ptr<SharedIterator> pinned_;
};

}  // namespace rangeline::detail
