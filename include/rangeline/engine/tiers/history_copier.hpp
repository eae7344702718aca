#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/seal/tail_loader.hpp"
#include "rangeline/engine/table/write_lock.hpp"

namespace rangeline::detail {

/// Arranges one mirror's values for another. They declare the same fields, but may differ in their
/// dormant ones.
class FieldMapping {
 public:
  FieldMapping(const Engine& source, const Engine& target)
      : defaults_(source.table().layouts.defaults()),
        converted_(target.table().layouts.defaults()) {
    std::vector<Field> targets = fieldsOf(target.schema());
    for (const Field& field : fieldsOf(source.schema())) {
      const auto same = std::find_if(targets.begin(), targets.end(), [&](const Field& other) {
        return other.spec->isSameField(*field.spec);
      });
      if (same == targets.end()) {
        unmatched_.push_back(field);
      } else {
        matched_.emplace_back(field, same->firstColumn);
        targets.erase(same);
      }
    }
  }

  /// The target's value columns for `run`, until the next call. Refuses to drop a stored value.
  absl::StatusOr<const Column*> convert(const Run& run) {
    for (const Field& field : unmatched_) {
      for (std::size_t row = run.begin; row < run.end; ++row) {
        if (field.encode(run.values(), row) == field.encode(defaults_.data(), 0)) continue;
        return failedPrecondition(
            "the rows have values in the dormant field {0}, which the historical mirror lacks; "
            "open that once with the field, or pass Migration().removeField({0})",
            quote(field.spec->name));
      }
    }
    for (const auto& [field, column] : matched_)
      std::copy_n(run.values() + field.firstColumn, field.spec->kinds.size(),
                  converted_.data() + column);
    return converted_.data();
  }

 private:
  struct Field {
    const FieldSpec* spec;
    std::size_t firstColumn;

    std::string encode(const Column* values, std::size_t row) const {
      std::string bytes;
      appendEncodedRow(bytes, spec->kinds, values + firstColumn, row);
      return bytes;
    }
  };

  static std::vector<Field> fieldsOf(const Schema& schema) {
    std::vector<Field> fields;
    std::size_t column = 0;
    for (const std::uint64_t id : schema.layouts.back()) {
      fields.push_back({&schema.fields[id], column});
      column += schema.fields[id].kinds.size();
    }
    return fields;
  }

  std::vector<Column> defaults_;  ///< the source's default value
  std::vector<Column> converted_;
  std::vector<std::pair<Field, std::size_t>> matched_;  ///< each with the target's first column
  std::vector<Field> unmatched_;
};

/// Seals rows straight into another mirror's range index, with their sequence numbers, in bounded
/// steps.
class HistoryCopier {
 public:
  HistoryCopier(const Engine& source, const StoredIndex& sourceIndex, Engine& target,
                const StoredIndex& index)
      : sourceIndex_(&sourceIndex),
        target_(&target),
        index_(&index),
        fields_(source, target),
        loader_(index) {}

  /// Copies `rows`. They come key by key, in ascending places, and the target has none of them.
  absl::Status copy(RunSource& rows) {
    for (Run run;;) {
      RANGELINE_DETAIL_TRY(rows.next(run));
      if (run.empty()) return commitStep();
      RANGELINE_DETAIL_TRY(add(run));
      if (loader_.memoryBytes() >= SealStep::kMostBytes) RANGELINE_DETAIL_TRY(commitStep());
    }
  }

 private:
  absl::Status add(const Run& run) {
    RANGELINE_DETAIL_ASSIGN(const Column* values, fields_.convert(run));
    const RowLayouts& layouts = target_->table().layouts;
    const std::span<const ColumnKind> kinds = layouts.valueKinds(layouts.current());
    const Replacement& rule = sourceIndex_->replacement;
    for (std::size_t row = run.begin; row < run.end; ++row) {
      row_.clear();
      appendEncodedRow(row_, kinds, values, row);
      loader_.add(run.key, placeOf(run.columns, row), row_,
                  index_->replacement.hasIds() ? run.columns[rule.lastColumn].bytes(row) : "");
    }
    return absl::OkStatus();
  }

  absl::Status commitStep() {
    const WriteLock lock(*target_);
    RANGELINE_DETAIL_TRY(lock.status());
    // What the target's own tail removes or replaces must not reach these rows.
    RANGELINE_DETAIL_TRY(target_->flush());
    while (const std::optional<SealStep> step = loader_.takeStep())
      RANGELINE_DETAIL_TRY(target_->sealing().seal(*step));
    return absl::OkStatus();
  }

  const StoredIndex* sourceIndex_;
  Engine* target_;
  const StoredIndex* index_;
  FieldMapping fields_;
  TailLoader loader_;
  std::string row_;
};

}  // namespace rangeline::detail
