#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/progress_report.hpp"
#include "rangeline/engine/catalog/catalog.hpp"

namespace rangeline::detail {

/// Copies a snapshot in bounded steps. The target's catalog header says that it is unfinished from
/// the first write, and becomes the source's with the last.
class StoreCopy {
 public:
  static absl::Status run(const Store* source, Store* target, const ProgressCallback& onProgress) {
    if (source == nullptr || target == nullptr) return invalidArgument("a store is null");
    if (source == target) return invalidArgument("the target is the source; pass a new store");
    return StoreCopy(*source, *target, onProgress).copy();
  }

 private:
  static constexpr std::size_t kStepBytes = std::size_t{1} << 20;
  static constexpr std::size_t kStepEntries = 4096;

  using Visit = absl::FunctionRef<absl::Status(std::string_view key, std::string_view value)>;

  StoreCopy(const Store& source, Store& target, const ProgressCallback& onProgress)
      : source_(source.snapshot()), target_(&target), onProgress_(&onProgress) {}

  absl::Status copy() {
    RANGELINE_DETAIL_TRY(CatalogHeader::read(*source_).status());
    RANGELINE_DETAIL_ASSIGN(std::optional<std::string> header, source_->get(headerKey_));
    RANGELINE_DETAIL_TRY(claimTarget());
    // The header counts as one byte, so that only a finished backup reports `done == total`.
    report_.total = 1;
    if (*onProgress_) {
      RANGELINE_DETAIL_TRY(forEachEntry([&](std::string_view key, std::string_view value) {
        report_.total += key.size() + value.size();
        return absl::OkStatus();
      }));
    }
    RANGELINE_DETAIL_TRY(forEachEntry([&](std::string_view key, std::string_view value) {
      batch_.push_back({std::string(key), std::string(value)});
      batchBytes_ += key.size() + value.size();
      if (batchBytes_ < kStepBytes && batch_.size() < kStepEntries) return absl::OkStatus();
      return writeStep(false);
    }));
    RANGELINE_DETAIL_TRY(writeStep(true));
    batch_.push_back({headerKey_, std::move(header)});
    batchBytes_ = 1;
    return writeStep(true);
  }

  absl::Status claimTarget() const {
    const std::lock_guard lock(NameClaim::headerMutex(*target_));
    const std::unique_ptr<StoreIterator> entry = target_->snapshot()->iterator();
    RANGELINE_DETAIL_TRY(entry->seek(""));
    if (entry->valid()) return failedPrecondition("the target is not empty; pass a new store");
    RANGELINE_DETAIL_TRY(
        target_->write({{headerKey_, std::string(CatalogHeader::kUnfinishedBackup)}}));
    // A power loss must not leave an empty store, which would open as a new one.
    return target_->sync();
  }

  /// Visits every entry of the source but its catalog header.
  absl::Status forEachEntry(Visit visit) const {
    const std::unique_ptr<StoreIterator> entry = source_->iterator();
    RANGELINE_DETAIL_TRY(entry->seek(""));
    while (entry->valid()) {
      if (entry->key() != headerKey_) RANGELINE_DETAIL_TRY(visit(entry->key(), entry->value()));
      RANGELINE_DETAIL_TRY(entry->next());
    }
    return absl::OkStatus();
  }

  absl::Status writeStep(bool syncs) {
    RANGELINE_DETAIL_TRY(target_->write(std::exchange(batch_, {})));
    if (syncs) RANGELINE_DETAIL_TRY(target_->sync());
    report_.done += std::exchange(batchBytes_, 0);
    if (*onProgress_) (*onProgress_)(report_);
    return absl::OkStatus();
  }

  std::shared_ptr<const StoreSnapshot> source_;
  Store* target_;
  const ProgressCallback* onProgress_;
  std::string headerKey_{kCatalogHeaderKey};
  ProgressReport report_{"backup"};
  StoreBatch batch_;
  std::size_t batchBytes_ = 0;
};

}  // namespace rangeline::detail
