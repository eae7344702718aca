#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/engine/table/batch_encoder.hpp"
#include "rangeline/engine/table/write_lock.hpp"

namespace rangeline::detail {

/// An `Engine`, as the layers above see it.
class EngineWriter final : public TableWriter {
 public:
  explicit EngineWriter(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {
    engine_->joinPool();
  }
  EngineWriter(const EngineWriter&) = delete;
  EngineWriter& operator=(const EngineWriter&) = delete;
  ~EngineWriter() override { engine_->close(); }

  Engine& engine() const { return *engine_; }
  const TableReader& reader() const override { return engine_->live(); }

  absl::Status commit(RecordCoder& coder, FillBatch fill) override {
    const WriteLock lock(*engine_);
    RANGELINE_DETAIL_TRY(lock.status());
    BatchEncoder batch(*engine_, coder);
    RANGELINE_DETAIL_TRY(fill(batch));
    return batch.commit();
  }

 private:
  std::unique_ptr<Engine> engine_;
};

inline Engine& engineOf(TableWriter& table) { return static_cast<EngineWriter&>(table).engine(); }

/// The engine keeps `table` open.
inline std::shared_ptr<Engine> engineOf(std::shared_ptr<TableWriter> table) {
  Engine* const engine = &engineOf(*table);
  return {std::move(table), engine};
}

/// Whether the folds of `source` reach `engine`, directly or through other targets.
inline bool feeds(Engine& source, const Engine& engine) {
  return std::ranges::any_of(source.folds(), [&](const FoldLink& fold) {
    return fold.target == &engine || feeds(*fold.target, engine);
  });
}

inline absl::Status inMirror(const Engine& engine, const absl::Status& status) {
  return status.ok() ? status : annotate(status, "mirror " + quote(engine.table().name));
}

/// Commits the parts of a batch. A mirror has one encoder, whether a part or a fold writes to it.
inline absl::Status commitParts(const BatchWrites& writes) {
  const auto& parts = writes.parts;
  if (parts.empty()) return absl::OkStatus();
  std::vector<Engine*> engines;
  for (const std::unique_ptr<BatchPart>& part : parts) {
    engines.push_back(&engineOf(part->table()));
    if (&engines.back()->store() != &engines.front()->store()) {
      return invalidArgument(
          "mirrors {} and {} are in different stores, which cannot commit together",
          quote(engines.front()->table().name), quote(engines.back()->table().name));
    }
  }
  const WriteLock lock(engines);
  RANGELINE_DETAIL_TRY(lock.status());

  std::vector<std::unique_ptr<BatchEncoder>> sources;
  std::vector<BatchEncoder*> batches;
  for (const std::unique_ptr<BatchPart>& part : parts) {
    Engine& engine = engineOf(part->table());
    if (std::ranges::any_of(engines, [&](Engine* other) { return feeds(*other, engine); }))
      continue;
    sources.push_back(std::make_unique<BatchEncoder>(engine, part->coder()));
    for (BatchEncoder* batch : sources.back()->withTargets()) batches.push_back(batch);
  }
  const auto flushFolds = [&] {
    for (const std::unique_ptr<BatchEncoder>& source : sources)
      RANGELINE_DETAIL_TRY(inMirror(source->engine(), source->flushFolds()));
    return absl::OkStatus();
  };
  for (const auto& [part, begin, end] : writes.stretches) {
    const Engine& engine = *engines[part];
    BatchEncoder& batch = **std::ranges::find(
        batches, &engine, [](const BatchEncoder* each) { return &each->engine(); });
    // A write to a target follows the totals that its source holds back.
    if (std::ranges::none_of(sources, [&](const auto& source) { return source.get() == &batch; }))
      RANGELINE_DETAIL_TRY(flushFolds());
    RANGELINE_DETAIL_TRY(inMirror(engine, parts[part]->fill(batch, begin, end)));
    RANGELINE_DETAIL_TRY(checkBatchSize(BatchEncoder::bytesOf(batches)));
  }
  RANGELINE_DETAIL_TRY(flushFolds());
  return BatchEncoder::commitAll(batches);
}

}  // namespace rangeline::detail
