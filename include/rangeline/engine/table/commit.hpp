#pragma once

#include <absl/status/status.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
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

/// Locks the parts' mirrors in the order of their ids, so that two such commits cannot deadlock.
inline absl::Status commitParts(std::span<const std::unique_ptr<BatchPart>> parts) {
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
  std::ranges::sort(engines, {}, [](const Engine* engine) { return engine->schema().id; });
  const WriteLock lock(engines);
  RANGELINE_DETAIL_TRY(lock.status());

  std::vector<std::unique_ptr<BatchEncoder>> batches;
  std::vector<PendingCommit*> commits(parts.size());
  std::size_t bytes = 0;
  for (const std::unique_ptr<BatchPart>& part : parts) {
    Engine& engine = engineOf(part->table());
    BatchEncoder& batch =
        *batches.emplace_back(std::make_unique<BatchEncoder>(engine, part->coder()));
    absl::Status status = part->fill(batch);
    if (status.ok()) status = batch.finish();
    if (!status.ok()) return annotate(status, "mirror " + quote(engine.table().name));
    RANGELINE_DETAIL_TRY(checkBatchSize(bytes += batch.pending().bytes()));
    commits[std::ranges::find(engines, &engine) - engines.begin()] = &batch.pending();
  }
  return PendingCommit::commitAll(commits);
}

}  // namespace rangeline::detail
