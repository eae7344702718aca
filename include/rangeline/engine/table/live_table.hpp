#pragma once

#include <absl/time/time.h>
#include "rangeline/base/detail/relaxed.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/slotted_mutex.hpp"
#include "rangeline/base/detail/timer.hpp"
#include "rangeline/engine/read/view_reader.hpp"
#include "rangeline/store/detail/snapshot_keepers.hpp"

namespace rangeline::detail {

/// A mirror's current state, shared by its one writer and any number of readers. A reader takes the
/// state and a snapshot of the store that match, and then needs no lock. Each thread keeps its view
/// until the store's next write, so that threads share no count of references.
class LiveTable final : public ViewReader, private SnapshotKeeper {
 public:
  explicit LiveTable(std::shared_ptr<const Table> fixed)
      : table_(std::move(fixed)), state_(TableState::empty(*table_)) {
    keepers().add(*this);
  }
  LiveTable(const LiveTable&) = delete;
  LiveTable& operator=(const LiveTable&) = delete;
  ~LiveTable() override { keepers().remove(*this); }

  const Table& table() const { return *table_; }
  const TableInfo& info() const override { return *table_; }

  TableView tableView() const override {
    const std::lock_guard lock(mutex_.gate());
    return takeView();
  }

  bool isLive() const override { return true; }

  std::shared_ptr<const TableReader> view() const override {
    wasRead_.set(true);
    return ViewReader::view();
  }

  /// Views of some distinct tables, between which no commit is published. A commit locks all its
  /// tables to publish, so holding all their gates excludes it. It waits for a gate only while it
  /// holds none, so one table's writer never holds up another's readers.
  static std::vector<TableView> viewTogether(std::span<const LiveTable* const> tables) {
    for (const LiveTable* table : tables) table->wasRead_.set(true);
    std::vector<std::unique_lock<std::mutex>> gates;
    for (std::size_t next = 0; gates.size() < tables.size();) {
      std::unique_lock gate(tables[next]->mutex_.gate(), std::defer_lock);
      if (gates.empty()) gate.lock();
      if (gate.owns_lock() || gate.try_lock()) {
        gates.push_back(std::move(gate));
        next = (next + 1) % tables.size();
      } else {
        gates.clear();
      }
    }
    std::vector<TableView> views;
    views.reserve(tables.size());
    for (const LiveTable* table : tables) views.push_back(table->takeView());
    return views;
  }

  SharedView sharedView() const override {
    const SlottedMutex::ReadLock lock(mutex_);
    if (!lock.kept()) {
      wasRead_.set(true);
      keepers().noteKept();
      lock.kept() = share(takeView());
    }
    return std::static_pointer_cast<const TableView>(lock.kept());
  }

  CommitPoint commitPoint() const override {
    const SlottedMutex::ReadLock lock(mutex_);
    return state_->commitPoint;
  }

  void waitFor(const PositionBound& bound) const override {
    const Timer timer(bound.wait);
    std::unique_lock lock(mutex_.gate());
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
  absl::Status findCurrent(std::string_view key, CurrentRow& row) const override {
    wasRead_.set(true);
    std::uint64_t epoch = 0;
    {
      const SlottedMutex::ReadLock lock(mutex_);
      if (findInTail(state_->tails.front(), key, row)) return absl::OkStatus();
      epoch = state_->epoch;
    }
    if (findInCache(*table_, epoch, key, row)) return absl::OkStatus();
    const SharedView current = sharedView();
    CurrentReader reader(*current);
    return current->state->epoch == epoch ? reader.load(key, row) : reader.find(key, row);
  }

  // The members below are for the writer alone.

  const TableState& state() const { return *state_; }

  /// Whether a get, a query or a snapshot has begun since the last call.
  bool takeWasRead() { return wasRead_.exchange(false); }

  /// Keeps readers on the store as it is now, until `unlock`. Call it before a write that changes
  /// what they read there. If that write fails, it may or may not be in the store, so the pin
  /// stays.
  void pin() {
    const std::lock_guard lock(mutex_);
    if (!pinned_) pinned_ = table_->store->snapshot();
  }

  /// A share in the state, to edit while readers go on, and then to `swap` in.
  Cow<TableState> copy() const { return state_; }

  /// Readers wait from `lock` to `unlock`, which also ends the pin. Only then may the state be
  /// edited or swapped.
  void lock() { mutex_.lock(); }
  TableState& edit() { return state_.edit(); }
  void swap(Cow<TableState>& other) noexcept { std::swap(state_, other); }
  void unlock() {
    const std::shared_ptr<const StoreSnapshot> released = std::move(pinned_);
    mutex_.unlock();
    changed_.notify_all();
  }

 private:
  SnapshotKeepers& keepers() const { return Access::internals(*table_->store).keepers; }

  void dropSnapshots() override {
    if (!mutex_.hasOpenSlots()) return;
    const std::lock_guard lock(mutex_);
  }

  TableView takeView() const {
    return {table_, state_, pinned_ ? pinned_ : table_->store->snapshot()};
  }

  std::shared_ptr<const Table> table_;
  Cow<TableState> state_;
  std::shared_ptr<const StoreSnapshot> pinned_;
  mutable Relaxed<bool> wasRead_;
  mutable SlottedMutex mutex_;
  mutable std::condition_variable changed_;
};

}  // namespace rangeline::detail
