#pragma once

#include <absl/status/status.h>
#include <algorithm>

#include <cstddef>
#include <cstdint>
#include <mutex>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/cache/memory_account.hpp"
#include "rangeline/engine/table/write_mutex.hpp"

namespace rangeline::detail {

/// One mirror's tail among those of its pool. Its writer seals the idlest of them when they are
/// over their limit, and their writers seal this one.
class PooledTail final : private TailHolder {
 public:
  /// The mirror. Its members are called under its write lock, and keep its account up to date.
  class Owner {
   public:
    virtual ~Owner() = default;

    /// Takes the next step of the seal pass.
    virtual absl::Status sealInTurn() = 0;
    /// Frees what the mirror's writers keep for reuse.
    virtual void releaseSpares() = 0;
  };

  /// All three must outlive it.
  PooledTail(Owner& owner, WriteMutex& writeMutex, MemoryAccount& memory)
      : owner_(&owner), writeMutex_(&writeMutex), memory_(&memory) {
    memory.noteFixed(kFixedBytes);
  }
  PooledTail(const PooledTail&) = delete;
  PooledTail& operator=(const PooledTail&) = delete;
  [[gnu::cold]] ~PooledTail() override {
    memory_->noteTail(0);
    memory_->noteSpare(0);
    memory_->noteFixed(0);
    memory_->noteStore(0);
  }

  /// Makes room for the recovered tail, and from then on lets other mirrors' writers seal it.
  [[gnu::cold]] void join() {
    makeRoom().IgnoreError();
    memory_->pool().add(*this);
  }

  /// Waits for any other mirror's writer that is sealing this tail, and keeps the rest away.
  [[gnu::cold]] void leave() {
    memory_->pool().remove(*this);
    const std::lock_guard lock(*writeMutex_);
  }

  void noteCommit(std::size_t bytes) {
    committedBytes_.addInTurn(bytes);
    isStuck_.set(false);
    memory_->noteCommit(bytes);
  }

  /// Seals the pool's idlest tails, this one among them, until they fit. Needs the write lock.
  absl::Status makeRoom() {
    while (memory_->isPoolOverLimit()) {
      TailHolder* const idlest = memory_->pool().chooseTail(this);
      if (idlest == nullptr || (idlest == this && tailBytes() == 0)) break;
      if (idlest == this) {
        RANGELINE_DETAIL_TRY(shrink());
      } else {
        idlest->shrinkAndUnlock();
      }
    }
    return absl::OkStatus();
  }

 private:
  /// Roughly what an open mirror takes with no rows, most of it for the slots of reader threads.
  static constexpr std::size_t kFixedBytes = std::size_t{48} << 10;

  std::size_t tailBytes() const { return memory_->own().tail.get(); }

  absl::Status shrink() {
    const std::size_t before = tailBytes();
    if (before > 0) RANGELINE_DETAIL_TRY(owner_->sealInTurn());
    memory_->pool().noteFreed(before - std::min(before, tailBytes()));
    return absl::OkStatus();
  }

  std::size_t heldBytes() const override {
    return isStuck_.get() ? 0 : tailBytes() + memory_->own().spare.get();
  }
  std::uint64_t uses() const override { return committedBytes_.get(); }
  bool tryLock() override { return writeMutex_->tryLock(); }
  void shrinkAndUnlock() noexcept override {
    // An error is for the mirror's own writers, who will meet it again.
    isStuck_.set(!succeeds([&] { return shrink(); }));
    owner_->releaseSpares();
    writeMutex_->unlock();
  }

  Owner* owner_;
  WriteMutex* writeMutex_;
  MemoryAccount* memory_;
  Relaxed<std::uint64_t> committedBytes_;
  /// Whether another mirror's writer has failed to seal this tail since the last commit.
  Relaxed<bool> isStuck_;
};

}  // namespace rangeline::detail
