#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "rangeline/engine/table/batch_encoder.hpp"
#include "rangeline/engine/table/write_lock.hpp"

namespace rangeline::detail {

/// One mirror's records in a `Batch`.
class BatchPart {
 public:
  virtual ~BatchPart() = default;

  virtual Engine& engine() const = 0;
  /// Needs the write lock, which must outlive the draft.
  virtual absl::StatusOr<std::shared_ptr<PendingCommit>> stage() const = 0;
};

template <class K, class V>
class BatchPartOf final : public BatchPart {
 public:
  explicit BatchPartOf(std::shared_ptr<const Core<K, V>> core) : core_(std::move(core)) {}

  void add(Record<K, V> record) { records_.push_back(std::move(record)); }

  Engine& engine() const override { return *core_->engine; }

  absl::StatusOr<std::shared_ptr<PendingCommit>> stage() const override {
    const auto stager = std::make_shared<Stager<K, V>>(*core_);
    RANGELINE_DETAIL_TRY(stager->add(records_));
    RANGELINE_DETAIL_TRY(stager->finish());
    return std::shared_ptr<PendingCommit>(stager, &stager->draft());
  }

 private:
  std::shared_ptr<const Core<K, V>> core_;
  std::vector<Record<K, V>> records_;
};

inline absl::Status commitParts(const std::vector<std::unique_ptr<BatchPart>>& parts) {
  if (parts.empty()) return absl::OkStatus();
  std::vector<Engine*> engines;
  for (const std::unique_ptr<BatchPart>& part : parts) {
    engines.push_back(&part->engine());
    if (&engines.back()->store() != &engines.front()->store()) {
      return invalidArgument(
          "mirrors {} and {} are in different stores, which cannot commit together",
          quote(engines.front()->table().name), quote(engines.back()->table().name));
    }
  }
  std::sort(engines.begin(), engines.end(),
            [](const Engine* a, const Engine* b) { return a->schema().id < b->schema().id; });
  const WriteLock lock(engines);
  RANGELINE_DETAIL_TRY(lock.status());

  std::vector<std::shared_ptr<PendingCommit>> owners;
  std::vector<PendingCommit*> drafts;
  std::size_t bytes = 0;
  for (const std::unique_ptr<BatchPart>& part : parts) {
    const absl::StatusOr<std::shared_ptr<PendingCommit>> draft = part->stage();
    if (!draft.ok())
      return annotate(draft.status(), "mirror " + quote(part->engine().table().name));
    drafts.push_back(owners.emplace_back(*draft).get());
    RANGELINE_DETAIL_TRY(checkBatchSize(bytes += drafts.back()->bytes()));
  }
  std::sort(drafts.begin(), drafts.end(), [](const PendingCommit* a, const PendingCommit* b) {
    return a->engine().schema().id < b->engine().schema().id;
  });
  return PendingCommit::commitAll(drafts);
}

}  // namespace rangeline::detail
