#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "rangeline/engine/table/engine.hpp"

namespace rangeline::detail {

/// The right to write to some mirrors, and to the targets of their folds. Host code runs under it,
/// and may not write in turn: that could deadlock, and could not be part of the batch. So check
/// `status()` first.
class WriteLock {
 public:
  explicit WriteLock(Engine& engine) : WriteLock(std::array{&engine}) {}

  /// There is at least one engine, and all are of one store. They are locked in the order of their
  /// ids, so that two such locks cannot deadlock.
  explicit WriteLock(std::span<Engine* const> engines) {
    isHeld_ = &flagOf(*engines.front());
    if (*isHeld_) return;
    for (Engine* engine : engines) add(*engine);
    for (Engine* engine : engines_) engine->writeMutex().lock();
    *isHeld_ = true;
  }

  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock() {
    if (engines_.empty()) return;
    ChangeFeed::Wakeups wakeups;
    for (Engine* engine : engines_) {
      for (auto& wakeup : engine->feed()->takeWakeups()) wakeups.push_back(std::move(wakeup));
      engine->writeMutex().unlock();
    }
    *isHeld_ = false;
    for (const auto& wakeup : wakeups) wakeup->callHost();
  }

  absl::Status status() const {
    RANGELINE_DETAIL_TRY(statusForReading());
    return engines_[0]->isReadOnly() ? storeIsReadOnly() : absl::OkStatus();
  }

  /// As `status`, for one who only keeps writers away.
  absl::Status statusForReading() const {
    return engines_.empty() ? nested() : engines_[0]->store().checkOpen();
  }

  /// Fails if this thread holds a write lock. Call it before taking a lock that comes earlier in
  /// the order, such as that of a pair of tiers.
  static absl::Status checkNotHeld(const Engine& engine) {
    return flagOf(engine) ? nested() : absl::OkStatus();
  }

 private:
  static absl::Status nested() {
    return failedPrecondition(
        "a processor, codec or update function cannot write or subscribe to a mirror; use a Batch "
        "to write to several at once");
  }

  void add(Engine& engine) {
    const auto at = std::partition_point(engines_.begin(), engines_.end(), [&](const Engine* held) {
      return held->schema().id < engine.schema().id;
    });
    if (at != engines_.end() && *at == &engine) return;
    at == engines_.end() ? engines_.push_back(&engine) : void(engines_.insert(at, &engine));
    for (const FoldLink& fold : engine.folds()) add(*fold.target);
  }

  static bool& flagOf(const Engine& engine) {
    return Access::internals(engine.store()).isThreadWriting();
  }

  bool* isHeld_;
  absl::InlinedVector<Engine*, 2> engines_;
};

}  // namespace rangeline::detail
