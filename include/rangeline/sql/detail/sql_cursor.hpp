#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/numbers.h>
#include <sqlite3.h>
#include "rangeline/query/detail/analytics.hpp"
#include "rangeline/sql/detail/pushed_filter.hpp"
#include "rangeline/sql/detail/row_values.hpp"
#include "rangeline/sql/detail/statement_text.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/sql/detail/seek.hpp"
#include "rangeline/sql/detail/table_layout.hpp"

namespace rangeline::detail::sql {

/// Reads one table at one moment. A join starts it again for each row on its other side.
class SqlCursor {
 public:
  /// `layout` must outlive it.
  SqlCursor(sqlite3* db, const TableLayout& layout, std::shared_ptr<const TableReader> view)
      : db_(db), layout_(&layout), view_(std::move(view)) {}

  /// Moves to the first row. The side that leads the order is read one seek range at a time, and
  /// the other from its first seek range to its last.
  absl::Status start(const Plan& plan, sqlite3_value** operands) {
    run_ = {};
    rows_.reset();
    pending_.clear();
    RANGELINE_DETAIL_TRY(view_->info().store->checkOpen());
    RANGELINE_DETAIL_TRY(readTerms(plan, operands));
    SeekRanges keys = seekRangesOf(layout_->key(), conditions_);
    SeekRanges indexed = seekRangesOf(layout_->indexed(), conditions_);
    if (keys.empty() || indexed.empty()) return absl::OkStatus();

    filter_ = filterOf(*layout_, conditions_);
    scan_ = {};
    scan_.index = layout_->index();
    scan_.order = plan.order;
    scan_.range = hullOf(indexed);
    if (arePoints(keys)) {
      scan_.keyList.emplace();
      for (SeekRange& key : keys) scan_.keyList->push_back(std::move(key.range.from));
      keys = SeekRanges(1);
    }
    scan_.keys = hullOf(keys);
    pending_ = std::move(plan.order.byRange ? indexed : keys);
    if (!(plan.order.byRange ? plan.order.descendingRange : plan.order.descendingKeys)) {
      std::reverse(pending_.begin(), pending_.end());
    }
    return findRow();
  }

  absl::Status next() {
    run_.take(1);
    return findRow();
  }

  bool isAtEnd() const { return run_.empty(); }

  /// The number of the row's record. SQLite needs it unique to merge the sides of an OR.
  std::int64_t rowid() const { return static_cast<std::int64_t>(run_.place(0).sequence); }

  /// The value that SQLite gets for a column of the current row.
  absl::StatusOr<SqlValue> value(std::size_t number) {
    absl::StatusOr<SqlValue> found = read(number);
    const SqlColumn& column = layout_->columns()[number];
    if (!found.ok() || !column.type.scalar.isWide() || !found->bytes.starts_with('-')) return found;
    // SQLite sorts all text after all numbers, so a number below the INTEGERs has to be a REAL.
    double real = 0;
    if (absl::SimpleAtod(found->bytes, &real) && fmt::format("{:.0f}", real) == found->bytes) {
      return SqlValue::ofReal(real);
    }
    return outOfRange("{} holds {}, which SQLite can neither hold as a number nor sort as text",
                      quote(column.path), found->bytes);
  }

 private:
  absl::StatusOr<SqlValue> read(std::size_t number) { return values_.read(run_, number); }

  absl::Status readTerms(const Plan& plan, sqlite3_value** operands) {
    conditions_.clear();
    std::optional<std::uint64_t> limit;
    bool isLimited = true;
    for (Term term : plan.terms) {
      sqlite3_value* operand = *operands++;
      if (term.op == Op::kLimit) {
        const sqlite3_int64 rows = sqlite3_value_int64(operand);
        isLimited &= rows >= 0;
        limit = limit.value_or(0) + static_cast<std::uint64_t>(rows);
        continue;
      }
      const SqlColumn& column = layout_->columns()[term.column];
      if (term.op == Op::kIn && column.type.scalar.meaning == Meaning::kString && mayCollate()) {
        term.seeks = term.filters = false;
      }
      absl::StatusOr<Condition> condition = Condition::read(term, column.type.scalar, operand);
      if (!condition.ok()) return annotate(condition.status(), "column " + quote(column.path));
      conditions_.push_back(*std::move(condition));
    }
    allowed_ = isLimited && limit > 0U ? *limit : kUnlimited;
    return absl::OkStatus();
  }

  /// Whether a running statement of the connection has the word COLLATE. SQLite offers
  /// `key IN (SELECT name COLLATE NOCASE ...)`, and an OR of such equalities, as a list under
  /// BINARY, so only the statement's text shows that seeking by the list could miss rows.
  bool mayCollate() {
    if (mayCollate_) return *mayCollate_;
    mayCollate_ = false;
    forEachRunning(db_, [&](sqlite3_stmt* /*statement*/, const char* text) {
      if (sqlite3_strlike("%COLLATE%", text, 0) == 0) mayCollate_ = true;
    });
    return *mayCollate_;
  }

  /// Moves on, if it must, to a row that passes the table's own checks.
  absl::Status findRow() {
    for (;; run_.take(1)) {
      if (run_.empty()) RANGELINE_DETAIL_TRY(nextRun());
      if (run_.empty()) return absl::OkStatus();
      RANGELINE_DETAIL_ASSIGN(const bool isWanted, passesChecks());
      if (isWanted) return absl::OkStatus();
    }
  }

  absl::StatusOr<bool> passesChecks() {
    for (const Condition& condition : conditions_) {
      if (!condition.term().isChecked) continue;
      RANGELINE_DETAIL_ASSIGN(const SqlValue found, read(condition.term().column));
      absl::StatusOr<bool> holds = condition.holds(found);
      if (!holds.ok() || !*holds) return holds;
    }
    return true;
  }

  /// Reads the next run. SQLite offers a LIMIT even where it goes on to drop rows by conditions
  /// that it has not offered. So if it wants more rows than that, a scan with no limit resumes
  /// after the last one.
  absl::Status nextRun() {
    values_.startRun();
    if (allowed_ == 0) {
      allowed_ = kUnlimited;
      RANGELINE_DETAIL_TRY(openSeekRange(last_));
    }
    while (true) {
      if (rows_) {
        RANGELINE_DETAIL_TRY(rows_->next());
        run_ = rows_->run();
      }
      if (!run_.empty() || pending_.empty()) break;
      (scan_.order.byRange ? scan_.range : scan_.keys) = std::move(pending_.back().range);
      pending_.pop_back();
      RANGELINE_DETAIL_TRY(openSeekRange(std::nullopt));
    }
    if (allowed_ == kUnlimited) return absl::OkStatus();
    allowed_ -= run_.size();
    if (allowed_ == 0) last_.assign(run_.key, run_.place(run_.size() - 1));
    return absl::OkStatus();
  }

  absl::Status openSeekRange(std::optional<Mark> after) {
    Scan scan = scan_;
    scan.limit = allowed_;
    scan.after = std::move(after);
    return rows_.emplace(view_->open(std::move(scan)), withCondition(filter_, nullptr)).error();
  }

  sqlite3* db_;
  const TableLayout* layout_;
  std::shared_ptr<const TableReader> view_;
  std::optional<bool> mayCollate_;
  Conditions conditions_;
  Scan scan_;                           ///< reads the current seek range
  std::uint64_t allowed_ = kUnlimited;  ///< how many more rows the LIMIT and OFFSET ask for
  Mark last_;                           ///< the last row within the LIMIT
  SeekRanges pending_;                  ///< the ranges still to read, the next one last
  std::shared_ptr<const RowCondition> filter_;
  std::optional<RowStream> rows_;
  Run run_;  ///< starts with the current row
  RowValues values_{*layout_};
};

}  // namespace rangeline::detail::sql
