#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include "rangeline/store/detail/memory_snapshot.hpp"
#include "rangeline/store/in_memory_store.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

namespace detail {

class MemoryStore final : public InMemoryStore {
 public:
  std::shared_ptr<const StoreSnapshot> snapshot() const override {
    const std::lock_guard lock(mutex_);
    if (!snapshot_) snapshot_ = std::make_shared<MemorySnapshot>(entries_, released_);
    return snapshot_;
  }

  /// Only checks that the store is open, since nothing in it survives a power loss.
  absl::Status sync() override { return checkOpen(); }

  /// Only checks that the store is open, since an entry is freed with the last snapshot that can
  /// see it.
  absl::Status compact(std::string_view /*from*/, std::string_view /*to*/) override {
    return checkOpen();
  }

  /// The bytes of the keys and values, counted by visiting each entry.
  absl::StatusOr<std::uint64_t> approximateBytes(std::string_view from,
                                                 std::string_view to) const override {
    const std::unique_ptr<StoreIterator> entry = snapshot()->iterator();
    std::uint64_t bytes = 0;
    RANGELINE_DETAIL_TRY(entry->seek(from));
    while (entry->valid() && entry->key() < to) {
      bytes += entry->key().size() + entry->value().size();
      RANGELINE_DETAIL_TRY(entry->next());
    }
    return bytes;
  }

 private:
  // The entries change in place, so running out of memory must not unwind from half a batch.
  absl::Status commit(StoreBatch batch) noexcept override {
    const std::lock_guard lock(mutex_);
    if (snapshot_) finger_ = {};
    snapshot_.reset();  // First, so that nodes which no reader holds need no copy.
    for (std::span<StoreWrite> writes = batch; !writes.empty();) {
      std::size_t deletes = 0;
      while (deletes < writes.size() && !writes[deletes].value) ++deletes;
      if (deletes > 0) {
        finger_ = {};
        entries_.eraseEach(deletes,
                           [&](std::size_t n) -> std::string_view { return writes[n].key; });
      } else {
        entries_.edit(writes[0].key, finger_) = MemoryValue::of(*writes[0].value);
        writes[0].value.reset();  // A large batch is not held twice.
      }
      writes = writes.subspan(std::max<std::size_t>(1, deletes));
    }
    return absl::OkStatus();
  }

  void release() override {
    const std::lock_guard lock(mutex_);
    *released_ = true;
    snapshot_.reset();
    entries_ = {};
    finger_ = {};
  }

  std::shared_ptr<std::atomic<bool>> released_ = std::make_shared<std::atomic<bool>>(false);
  mutable std::mutex mutex_;
  MemoryEntries entries_;
  MemoryEntries::Finger finger_;  ///< at the last put, since a journal's next follows it
  mutable std::shared_ptr<const StoreSnapshot> snapshot_;  ///< reused until the next write
};

}  // namespace detail

std::shared_ptr<InMemoryStore> InMemoryStore::create() {
  return std::make_shared<detail::MemoryStore>();
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
