#pragma once

#include <absl/status/status.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "rangeline/store/store.hpp"
#include "support/forwarding_store.hpp"

namespace rangeline::testing {

/// What becomes of the batch whose write fails. `Store` allows both.
enum class FailedBatch : bool { kAbsent, kPresent };

/// Passes everything on to another store, but fails one chosen write, and so all that follow. That
/// leaves the other store as a crash at that moment would: go on with it once this one is dropped.
class FailingStore final : public ForwardingStore {
 public:
  static constexpr std::string_view kMessage = "the disk is full";

  explicit FailingStore(std::shared_ptr<Store> target) : ForwardingStore(std::move(target)) {}

  /// The `nth` write from now, counting from 1, will be `ResourceExhausted` with `kMessage`.
  void failWrite(std::uint64_t nth, FailedBatch batch = FailedBatch::kAbsent) {
    failedBatch_ = batch;
    failAt_ = writes_ + nth;
  }

  void failSyncs(bool fails = true) { failsSyncs_ = fails; }

  /// The writes so far, the failed one included.
  std::uint64_t writes() const { return writes_; }
  bool hasFailed() const { return failAt_ != 0 && writes_ >= failAt_; }

  absl::Status sync() override { return failsSyncs_ ? failure() : inner()->sync(); }
  absl::Status compact(std::string_view from, std::string_view to) override {
    return hasFailed() ? failure() : inner()->compact(from, to);
  }

 private:
  static absl::Status failure() { return absl::ResourceExhaustedError(detail::toAbsl(kMessage)); }

  absl::Status commit(StoreBatch batch) override {
    if (++writes_ != failAt_) return inner()->write(std::move(batch));
    if (failedBatch_ == FailedBatch::kPresent)
      RANGELINE_DETAIL_TRY(inner()->write(std::move(batch)));
    return failure();
  }

  std::atomic<std::uint64_t> writes_ = 0;
  std::atomic<std::uint64_t> failAt_ = 0;
  std::atomic<bool> failsSyncs_ = false;
  std::atomic<FailedBatch> failedBatch_ = FailedBatch::kAbsent;
};

}  // namespace rangeline::testing
