#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/arrow/detail/array_builder.hpp"
#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/scan/row_stream.hpp"
#include "rangeline/tabular/detail/table_layout.hpp"

namespace rangeline::detail::columnar {

/// Turns the runs of a query into Arrow's record batches.
class BatchReader {
  using TableColumn = tabular::TableColumn;

 public:
  /// An encoded key as people read it.
  using ShowKey = std::function<std::string(std::string_view key)>;

  /// `rows` are those of the mirror that `table` describes. Fails if they have.
  static absl::StatusOr<BatchReader> open(const TableInfo& table, RowStream rows, ShowKey showKey,
                                          ArrowOptions options) {
    RANGELINE_DETAIL_TRY(rows.error());
    const TableSpec& spec = table.spec;
    const IndexIdentity* index = rows.source()->scan().index.get();
    RANGELINE_DETAIL_ASSIGN(
        tabular::TableLayout layout,
        tabular::TableLayout::of(spec,
                                 index ? &spec.indexes[spec.numberOf(index->name) - 1] : nullptr));
    std::vector<ArrayBuilder> columns;
    for (const TableColumn& column : layout.columns()) {
      absl::StatusOr<ArrayBuilder> builder = builderFor(column, options);
      if (!builder.ok())
        return annotate(builder.status(), "cannot export field " + quote(column.path));
      columns.push_back(*std::move(builder));
    }
    return BatchReader(table, std::move(rows), std::move(showKey), std::move(layout),
                       ArrayBuilder::ofColumns(std::move(columns)));
  }

  void exportType(ArrowSchema& out) const { batch_.exportType(out); }

  /// Sets `out` to the next batch, or marks it as released after the last.
  absl::Status next(ArrowArray& out) {
    for (heapBytes_ = 0; batch_.length() < kMostRows && heapBytes_ < kMostHeapBytes;) {
      if (unread_.empty()) {
        RANGELINE_DETAIL_TRY(rows_.next());
        unread_ = rows_.run();
        if (unread_.empty()) break;
      }
      RANGELINE_DETAIL_TRY(append(unread_.take(chargeRows())));
    }
    out = {};
    if (batch_.length() > 0) batch_.exportValues(out);
    return absl::OkStatus();
  }

 private:
  /// A batch ends at this many rows, or with the row that takes its keys, strings and containers to
  /// this many bytes. So its offsets, which have 32 bits, cannot overflow.
  static constexpr std::size_t kMostRows = 8192;
  static constexpr std::size_t kMostHeapBytes = std::size_t{16} << 20;

  BatchReader(const TableInfo& table, RowStream rows, ShowKey showKey, tabular::TableLayout layout,
              ArrayBuilder batch)
      : rows_(std::move(rows)),
        showKey_(std::move(showKey)),
        layout_(std::move(layout)),
        batch_(std::move(batch)),
        showsPlace_(layout_.columns().back().from == TableColumn::From::kIndexed) {
    rows_.allowManyKeys();
    for (std::size_t n = showsPlace_ ? 0 : kFirstValueColumn; n < table.rowKinds.size(); ++n) {
      if (table.rowKinds[n] == ColumnKind::kBytes) heapColumns_.push_back(n);
    }
  }

  static absl::StatusOr<ArrayBuilder> builderFor(const TableColumn& column, ArrowOptions options) {
    if (!isUtf8(column.name) || column.name.find('\0') != std::string::npos)
      return invalidArgument("a name in Arrow is UTF-8, with no zero byte");
    return ArrayBuilder::of(column.type, column.name, column.isOptional, options.timeUnit);
  }

  /// The key of the `n`th row. It lasts until the next call.
  std::string_view keyOf(const Run& run, std::size_t n) { return run.keyOf(run.row(n), keyRoom_); }

  /// How many of the unread rows the batch has room for. It adds their bytes to `heapBytes_`.
  std::size_t chargeRows() {
    std::size_t count = std::min(unread_.size(), kMostRows - batch_.length());
    // Few runs are too large to take whole, so their rows are not looked at one by one.
    std::size_t bytes = heapBytesOf(count);
    while (count > 1 && heapBytes_ + bytes > kMostHeapBytes) bytes = heapBytesOf(count /= 2);
    heapBytes_ += bytes;
    return count;
  }

  /// The bytes of the first `count` unread rows. Keys that share a run are short, and the first
  /// stands for all.
  std::size_t heapBytesOf(std::size_t count) {
    std::size_t bytes = count * keyOf(unread_, 0).size();
    const std::size_t begin = unread_.backward ? unread_.end - count : unread_.begin;
    for (const std::size_t number : heapColumns_) {
      const Column column = unread_.columns[number];
      for (std::size_t row = begin; row < begin + count; ++row) bytes += column.bytes(row).size();
    }
    return bytes;
  }

  absl::Status append(const Run& run) {
    for (Run rest = run; !rest.empty();) {
      const std::string_view key = keyOf(rest, 0);
      RANGELINE_DETAIL_TRY(
          appendParts(layout_.key(), key, rest.take(rest.rowsOfFirstKey()).size(), key));
    }
    const std::vector<TableColumn>& columns = layout_.columns();
    for (std::size_t number = layout_.key().size(); number < columns.size(); ++number) {
      const TableColumn& column = columns[number];
      if (column.from != TableColumn::From::kValue) break;
      const Column* presence = column.presence ? run.values() + *column.presence : nullptr;
      const std::size_t done =
          batch_.children()[number].appendRun(run, run.values() + column.place, presence);
      if (done < run.size()) return refusal(number, keyOf(run, done));
    }
    for (std::size_t n = 0; showsPlace_ && n < run.size(); ++n) {
      range_.clear();
      appendRange(range_, run.place(n));
      RANGELINE_DETAIL_TRY(appendParts(layout_.indexed(), range_, 1, keyOf(run, n)));
    }
    batch_.countRows(run.size());
    return absl::OkStatus();
  }

  /// Appends an encoded key or indexed value, of the rows of `key`, `count` times.
  absl::Status appendParts(const tabular::KeyParts& parts, std::string_view bytes,
                           std::size_t count, std::string_view key) {
    const tabular::KeyPart* refused = nullptr;
    RANGELINE_DETAIL_TRY(forEachKeyPart(parts, bytes, [&](std::size_t number, ByteReader* in) {
      if (!batch_.children()[parts[number].column].appendKeyPart(in, count))
        refused = &parts[number];
      return refused == nullptr;
    }));
    return refused == nullptr ? absl::OkStatus() : refusal(refused->column, key);
  }

  [[gnu::cold]] absl::Status refusal(std::size_t column, std::string_view key) {
    const std::string field =
        fmt::format("field {} of key {}", quote(layout_.columns()[column].path), showKey_(key));
    const ScalarType* type = batch_.children()[column].misfit();
    if (type == nullptr) return damaged(field);
    return outOfRange("{} does not fit Arrow's {}", field, type->limits());
  }

  RowStream rows_;
  ShowKey showKey_;
  tabular::TableLayout layout_;
  ArrayBuilder batch_;
  bool showsPlace_;                       ///< whether the indexed value has columns of its own
  std::vector<std::size_t> heapColumns_;  ///< the bytes columns of a row that are exported
  Run unread_;                            ///< what is left of the last run
  std::size_t heapBytes_ = 0;
  std::string range_;
  KeyBytes keyRoom_{};
};

}  // namespace rangeline::detail::columnar
