#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/rows/run.hpp"
#include "rangeline/sql/detail/json_writer.hpp"
#include "rangeline/sql/detail/key_parts.hpp"
#include "rangeline/sql/detail/sql_value.hpp"
#include "rangeline/sql/detail/table_layout.hpp"

namespace rangeline::detail::sql {

/// Reads the columns of a table's rows as SQL values.
class RowValues {
 public:
  /// `layout` must outlive it.
  explicit RowValues(const TableLayout& layout) : layout_(&layout) {}

  /// Call it before reading from another run.
  void startRun() { keyValues_.clear(); }

  /// A column of the first row of `run`, whose rows are of one key.
  absl::StatusOr<SqlValue> read(const Run& run, std::size_t number) {
    const SqlColumn& column = layout_->columns()[number];
    if (column.from == SqlColumn::From::kKey) {
      if (keyValues_.empty()) {
        RANGELINE_DETAIL_TRY(readKeyParts(layout_->key(), run.key, keyValues_));
      }
      return keyValues_[column.place];
    }
    if (column.from == SqlColumn::From::kIndexed) {
      std::string bytes;
      appendRange(bytes, run.place(0));
      RANGELINE_DETAIL_TRY(readKeyParts(layout_->indexed(), bytes, indexedValues_));
      return std::move(indexedValues_[column.place]);
    }
    const std::size_t row = run.row(0);
    if (column.presence && run.values()[*column.presence].word(row) == 0) return SqlValue();
    ColumnCells cells(run.values() + column.place, row);
    if (column.isJson()) return JsonWriter::show(column.type, cells.nextBytes());
    return readValuePart(column.type.scalar, cells);
  }

 private:
  const TableLayout* layout_;
  std::vector<SqlValue> keyValues_;  ///< of the run's key, once one is asked for
  std::vector<SqlValue> indexedValues_;
};

}  // namespace rangeline::detail::sql
