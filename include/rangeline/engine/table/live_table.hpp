#pragma once

#include <absl/time/time.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/timer.hpp"
#include "rangeline/engine/read/view_reader.hpp"

namespace rangeline::detail {

/// A mirror's current state, shared by its one writer and any number of readers. A reader takes the
/// state and a snapshot of the store that match, and then needs no lock.
class LiveTable final : public ViewReader {
 public:
  explicit LiveTable(std::shared_ptr<const Table> fixed) : table_(std::move(fixed)) {
    state_.edit();
  }

  const Table& table() const { return *table_; }
  const TableInfo& info() const override { return *table_; }

  TableView tableView() const override {
    const std::lock_guard lock(mutex_);
    return {table_, state_, pinned_ ? pinned_ : table_->store->snapshot()};
  }

  CommitPoint commitPoint() const override {
    const std::lock_guard lock(mutex_);
    return state_->commitPoint;
  }

  void waitFor(const PositionBound& bound) const override {
    const Timer timer(bound.wait);
    std::unique_lock lock(mutex_);
    while (!table_->hasReached(state_->commitPoint, bound.position) &&
           table_->store->checkOpen().ok()) {
      const absl::Duration left = timer.left();
      if (left <= absl::ZeroDuration()) return;
      // Closing the store sends no signal.
      changed_.wait_for(lock, absl::ToChronoNanoseconds(std::min(left, absl::Milliseconds(50))));
    }
  }

  /// Looks in the tail and the cache before it takes a view, since a view makes the writer copy
  /// what it changes.
  absl::Status findLatest(std::string_view key, std::string& entry) const override {
    std::unique_lock lock(mutex_);
    if (const Cow<KeyTail>* tail = state_->tail.find(key);
        tail != nullptr && (*tail)->hasLatest()) {
      entry = (*tail)->latest();
      return absl::OkStatus();
    }
    const std::uint64_t epoch = state_->epoch;
    lock.unlock();
    if (table_->cache->findLatest(key, epoch, entry)) return absl::OkStatus();
    const TableView current = tableView();
    if (current.state->epoch == epoch) return current.loadLatest(key, entry);
    return ViewReader::findLatest(key, entry);
  }

  // The members below are for the writer alone.

  const TableState& state() const { return *state_; }

  /// Keeps readers on the store as it is now, until `unlock`. Call it before a write that changes
  /// what they read there. If that write fails, it may or may not be in the store, so the pin
  /// stays.
  void pin() {
    const std::lock_guard lock(mutex_);
    if (!pinned_) pinned_ = table_->store->snapshot();
  }

  /// Readers wait from `lock` to `unlock`, which also ends the pin. Only then may the state be
  /// edited.
  void lock() { mutex_.lock(); }
  TableState& edit() { return state_.edit(); }
  void unlock() {
    const std::shared_ptr<const StoreSnapshot> released = std::move(pinned_);
    mutex_.unlock();
    changed_.notify_all();
  }

 private:
  std::shared_ptr<const Table> table_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  Cow<TableState> state_;
  std::shared_ptr<const StoreSnapshot> pinned_;
};

}  // namespace rangeline::detail
