#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/engine/catalog/stored_retention.hpp"
#include "rangeline/engine/catalog/widened_range_value.hpp"
#include "rangeline/engine/read/current_reader.hpp"
#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/seal/tail_loader.hpp"
#include "rangeline/engine/table/engine.hpp"
#include "rangeline/engine/table/pending_entries.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// Runs one new index's processor over stored rows, in bounded steps.
class IndexFiller {
 public:
  /// All but `target` must outlive it.
  IndexFiller(const TableDeclaration& declared, RecordCoder& coder, const TableView& source,
              const std::shared_ptr<const Table>& target)
      : declared_(&declared),
        coder_(&coder),
        source_(&source),
        target_(target),
        index_(target->processors.empty() ? &target->indexes.back() : &target->processors.front()),
        current_(source),
        loader_(target->indexes.back()) {}

  absl::Status run() {
    constexpr std::size_t kMostStepBytes = std::size_t{4} << 20;
    const std::size_t stepBytes = std::min(kMostStepBytes, declared_->memoryBytes / 8);
    RANGELINE_DETAIL_ASSIGN(report_.total, countRows(openRows()));
    RowStream rows = openRows();
    while (rows.next().ok() && !rows.run().empty()) {
      for (std::size_t row = rows.run().begin; row < rows.run().end; ++row) {
        if (bytes_ > stepBytes) RANGELINE_DETAIL_TRY(finishStep());
        RANGELINE_DETAIL_TRY(add(rows.run(), row));
        ++report_.done;
      }
    }
    RANGELINE_DETAIL_TRY(rows.error());
    RANGELINE_DETAIL_TRY(finishStep());
    return loader_.sealInto(target_);
  }

  /// The cutoff of the source, if the new index orders its rows alike and so takes that over, with
  /// the rows in force there. Otherwise empty. Timed deletes are not copied, so neither is the
  /// cutoff of a versioned index.
  std::string inheritedCutoff() const {
    const StoredIndex* from = sourceIndex();
    const IndexSpec& spec = index_->spec;
    if (from == nullptr || spec.kind != IndexKind::kRange || from->spec.isVersioned()) return {};
    const bool isSameCallable = from->spec.name == spec.name && from->spec.version == spec.version;
    if (from->spec.projection.field != spec.projection.field ||
        (spec.projection.field.empty() && !isSameCallable))
      return {};
    const std::string_view cutoff = source_->state->cutoffOf(from->numberInKind);
    if (cutoff.empty()) return {};
    const auto widened =
        widenedRangeValue(cutoff, from->spec.projection.type, spec.projection.type);
    return std::string(canonicalEdge(widened.value_or("")));
  }

  /// What the new index takes over with that cutoff. The rest is kept only for the same type.
  Retention inheritedRetention() const {
    std::string cutoff = inheritedCutoff();
    if (cutoff.empty() || sourceIndex()->spec.projection.type != index_->spec.projection.type)
      return {std::move(cutoff)};
    return source_->state->retentionOf(sourceIndex()->numberInKind);
  }

 private:
  using Input = RecordCoder::Input;

  /// A row of the new index. Those of one key come in any order.
  struct Row {
    std::string key;
    std::uint64_t sequence = 0;
    std::string range = {};
    std::string id = {};
    std::string value = {};
  };

  /// The range index that the rows come from, or null for the point index.
  const StoredIndex* sourceIndex() const {
    const std::optional<std::string>& from = declared_->migration.fills.at(index_->spec.name);
    return from ? source_->table->storedIndex(*from) : nullptr;
  }

  RowStream openRows() const {
    if (inheritedCutoff().empty()) return openAll(*source_, sourceIndex());
    Scan scan = scanOf(&sourceIndex()->spec);
    scan.reading = Reading::kStored;
    return {openSource(TableView(*source_), std::move(scan)), nullptr};
  }

  absl::Status add(const Run& run, std::size_t at) {
    const bool isCustom = index_->spec.kind == IndexKind::kCustom;
    if (isCustom && run.key != key_) RANGELINE_DETAIL_TRY(enterKey(run.key));
    if (index_->spec.kind == IndexKind::kSecondary)
      RANGELINE_DETAIL_TRY(coder_->decodeKey(run.key));
    RANGELINE_DETAIL_TRY(coder_->decodeValue(run.values(), at));
    Row row{std::string(run.key), placeOf(run.columns, at).sequence};
    appendEncodedRow(row.value, target_->layouts.valueKinds(target_->layouts.current()),
                     run.values(), at);
    RANGELINE_DETAIL_TRY(coder_->encode(index_->number, Input::kProjected, row.range));
    RANGELINE_DETAIL_TRY(coder_->encode(index_->number, Input::kId, row.id));
    bytes_ += sizeof(row) + row.key.size() + row.range.size() + row.id.size() + row.value.size();
    if (isCustom) {
      if (!entries_)
        entries_ = std::make_shared<PendingEntries>(target_->store->snapshot(), index_->space);
      return coder_->process(index_->number, row.sequence == currentSequence_, false, entries_);
    }
    if (row.range.empty()) return absl::OkStatus();
    if (index_->spec.kind == IndexKind::kSecondary) {
      loader_.add(SecondaryEntry{row.range, row.key});
    } else {
      rows_.push_back(std::move(row));
    }
    return absl::OkStatus();
  }

  /// A custom processor is given each row's key, and told which row is its current value.
  absl::Status enterKey(std::string_view key) {
    key_ = key;
    CurrentRow current;
    RANGELINE_DETAIL_TRY(current_.find(key, current));
    currentSequence_ = current.sequence();
    return coder_->decodeKey(key);
  }

  /// Loads the step's rows of a range index in the order in which they arrived, which decides what
  /// replaces what.
  [[gnu::cold]] absl::Status loadHistories() {
    const std::vector<std::size_t> order = sortedOrder(rows_.size(), [&](std::size_t a,
                                                                         std::size_t b) {
      return std::tie(rows_[a].key, rows_[a].sequence) < std::tie(rows_[b].key, rows_[b].sequence);
    });
    const TableView sealed{target_, TableState::empty(*target_), target_->store->snapshot()};
    PageReader pages(sealed, target_->indexes.back());
    for (const std::size_t n : order) {
      const Row& row = rows_[n];
      PlaceView place = placeBefore(row.range);
      place.sequence = row.sequence;
      RANGELINE_DETAIL_ASSIGN(const bool isLost,
                              row.key == lastSealedKey_ ? isReplaced(pages, row, place) : false);
      if (!isLost) loader_.add(row.key, place, row.value, row.id);
    }
    if (!rows_.empty()) lastSealedKey_ = rows_.back().key;
    rows_.clear();
    return absl::OkStatus();
  }

  /// Whether a sealed row replaces this one. A tail replaces what is sealed, but here the sealed
  /// row may be the one that arrived later.
  static absl::StatusOr<bool> isReplaced(PageReader& pages, const Row& row, PlaceView place) {
    const Replacement& rule = pages.index().replacement;
    IndexReader later(pages);
    if (rule.isOn()) later.start({{row.key, place}, Edge{row.key, afterEquals(place)}});
    for (Run run;;) {
      RANGELINE_DETAIL_TRY(later.next(run));
      if (run.empty()) return false;
      for (std::size_t at = run.begin; at < run.end; ++at) {
        if (!rule.hasIds() || run.columns[rule.lastColumn].bytes(at) == row.id) return true;
      }
    }
  }

  absl::Status finishStep() {
    if (entries_)
      RANGELINE_DETAIL_TRY(target_->store->write(std::exchange(entries_, nullptr)->takeWrites()));
    const bool isHistory = !rows_.empty();
    if (isHistory) RANGELINE_DETAIL_TRY(loadHistories());
    // Secondary entries come in no order, so the more that wait, the fewer pages are written twice.
    if (isHistory || loader_.memoryBytes() > declared_->memoryBytes / 4)
      RANGELINE_DETAIL_TRY(loader_.sealInto(target_));
    bytes_ = 0;
    report_.subject = index_->spec.name;
    if (declared_->migration.onProgress) declared_->migration.onProgress(report_);
    return absl::OkStatus();
  }

  const TableDeclaration* declared_;
  RecordCoder* coder_;
  const TableView* source_;
  std::shared_ptr<const Table> target_;
  const StoredPart* index_;
  CurrentReader current_;
  TailLoader loader_;
  std::vector<Row> rows_;
  std::optional<std::string> lastSealedKey_;
  std::shared_ptr<PendingEntries> entries_;
  std::size_t bytes_ = 0;
  ProgressReport report_;

  std::optional<std::string> key_;
  std::uint64_t currentSequence_ = 0;
};

/// A `FillIndex`. The rows are read with the stored indexes and the new fields, and written to a
/// table that has the new index alone.
inline absl::Status fillIndex(const TableDeclaration& declared, RecordCoder& coder, Engine& engine,
                              Schema next, const SchemaIndex& index) {
  const Table& stored = engine.table();
  TableView source = engine.view();
  next.indexes = engine.schema().indexes;
  source.table = std::make_shared<const Table>(stored.store, stored.name, next, next.spec());
  next.indexes = {index};
  const auto target = std::make_shared<const Table>(stored.store, stored.name, next, declared.spec,
                                                    declared.chunkRows);
  IndexFiller filler(declared, coder, source, target);
  RANGELINE_DETAIL_TRY(annotate(filler.run(), "filling index " + quote(index.spec.name)));
  const Retention retention = filler.inheritedRetention();
  if (retention.cutoff.empty()) return absl::OkStatus();
  return stored.store->write(writesOf(retention, next, index.part));
}

}  // namespace rangeline::detail
