#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <memory>
#include <utility>

#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/engine/table/batch_commit.hpp"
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
    return commitBatch(batch);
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

}  // namespace rangeline::detail
