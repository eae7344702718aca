#pragma once

#include <absl/status/statusor.h>
#include <sqlite3.h>
#include "rangeline/sql/detail/pushed_filter.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rangeline/sql/detail/plan.hpp"
#include "rangeline/sql/detail/table_layout.hpp"

namespace rangeline::detail::sql {

/// Answers one call of `xBestIndex`.
///
/// The table checks the constraints on columns that have an order of their own, because it sees an
/// operand as it was given and can refuse it. SQLite checks all others, and counts LIMIT and
/// OFFSET.
class Planner {
 public:
  Planner(const TableLayout& layout, sqlite3_index_info& info)
      : layout_(&layout), info_(&info), isFixed_(layout.columns().size()) {}

  /// Fills in all of the answer but the plan itself.
  absl::StatusOr<Plan> choose() {
    const Narrowing keys = takeConstraints(layout_->key(), kKeys);
    const double perKey = layout_->index() && !layout_->isSecondary() ? kRowsPerKey : 1;
    const double indexedValues = layout_->isSecondary() ? kKeys / 10 : kRowsPerKey;
    const Narrowing indexed = takeConstraints(layout_->indexed(), indexedValues);

    RANGELINE_DETAIL_ASSIGN(const double weight, takeChecks());

    // A history is entered once for each key, and a secondary index cannot seek by key.
    const double rows = weight * std::max(kKeys * keys.share * perKey * indexed.share, 1.0);
    const double visited = kKeys * (layout_->isSecondary() ? indexed.share : keys.share);
    info_->estimatedRows = static_cast<sqlite3_int64>(rows);
    info_->estimatedCost = rows + weight * 10 * visited;

    // Only the leading side of an order can skip from one listed value to the next.
    const bool byRange = layout_->isSecondary() || indexed.hasList;
    plan_.order = {.byRange = byRange};
    const bool hasChoice = layout_->index() && !layout_->isSecondary();
    info_->orderByConsumed =
        info_->nOrderBy > 0 && (takeOrder(byRange) || (hasChoice && takeOrder(!byRange))) ? 1 : 0;
    if (info_->nOrderBy == 0 || info_->orderByConsumed != 0) takeLimit();
    return plan_;
  }

 private:
  // These sizes and costs are guesses, which only have to let SQLite compare orders of joining.
  static constexpr double kKeys = 10'000;
  static constexpr double kRowsPerKey = 100;
  static constexpr double kListLength = 10;
  /// The cost factor of a check: a plan that checks more must cost less, for SQLite to choose it.
  static constexpr double kCheckWeight = 0.75;
  /// The cost factor of a missed check. It outweighs any ordinary table on a join's other side.
  static constexpr double kMissedCheckWeight = 1e9;

  /// SQLite tells an IN from an equality for this many constraints only.
  static constexpr int kMaxConstraints = 32;

  struct Narrowing {
    double share = 1;  ///< the fraction of the values that the constraints leave
    bool hasList = false;
  };

  std::optional<Op> opOf(int constraint) const {
    switch (info_->aConstraint[constraint].op) {
      case SQLITE_INDEX_CONSTRAINT_EQ:
        return sqlite3_vtab_in(info_, constraint, -1) != 0 ? Op::kIn : Op::kEqual;
      case SQLITE_INDEX_CONSTRAINT_IS:
        return Op::kIs;
      case SQLITE_INDEX_CONSTRAINT_ISNULL:
        return Op::kIsNull;
      case SQLITE_INDEX_CONSTRAINT_GT:
        return Op::kAbove;
      case SQLITE_INDEX_CONSTRAINT_GE:
        return Op::kAtLeast;
      case SQLITE_INDEX_CONSTRAINT_LT:
        return Op::kBelow;
      case SQLITE_INDEX_CONSTRAINT_LE:
        return Op::kAtMost;
      case SQLITE_INDEX_CONSTRAINT_NE:
        return Op::kNotEqual;
      case SQLITE_INDEX_CONSTRAINT_ISNOT:
        return Op::kIsNot;
      case SQLITE_INDEX_CONSTRAINT_LIMIT:
      case SQLITE_INDEX_CONSTRAINT_OFFSET:
        return Op::kLimit;
      default:
        return std::nullopt;
    }
  }

  int constraintCount() const { return std::min(info_->nConstraint, kMaxConstraints); }

  /// The type of the constraint's operand if that is a literal.
  std::optional<int> literalType(int constraint) const {
    sqlite3_value* literal = nullptr;
    if (sqlite3_vtab_rhs_value(info_, constraint, &literal) != SQLITE_OK) return std::nullopt;
    return sqlite3_value_type(literal);
  }

  bool hasCollation(int constraint, const char* name) const {
    return sqlite3_stricmp(sqlite3_vtab_collation(info_, constraint), name) == 0;
  }

  /// Whether the table should check a constraint on a column of type `scalar`.
  bool needsCheck(int constraint, Op op, const Scalar& scalar) const {
    if (!scalar.hasOwnOrder() || op == Op::kIsNull || op == Op::kLimit) return false;
    const std::string_view collation = sqlite3_vtab_collation(info_, constraint);
    if (collation.starts_with(kCollationPrefix)) return true;
    // LIKE and GLOB come as literal bounds on the text, which need be neither times nor numbers.
    const bool mayBePattern =
        (op == Op::kAtLeast || op == Op::kBelow) && literalType(constraint) == SQLITE_TEXT;
    if (scalar.isPlainNumber()) return scalar.unit != Unit::kNone || !mayBePattern;
    if (mayBePattern) return false;
    // A column on the left of a comparison imposes its collation, which is mostly one of SQLite's.
    return hasCollation(constraint, "BINARY") || hasCollation(constraint, "NOCASE") ||
           hasCollation(constraint, "RTRIM");
  }

  /// Whether the values that can satisfy a constraint on a column of type `scalar` are known, so
  /// that the others need not be read.
  bool canNarrow(int constraint, Op op, const Scalar& scalar) const {
    if (info_->aConstraint[constraint].usable == 0 || op > Op::kAtMost) return false;
    if (op == Op::kIsNull || needsCheck(constraint, op, scalar)) return true;
    return scalar.isText() ? hasCollation(constraint, "BINARY") : !scalar.hasCollation();
  }

  bool canSeek(int constraint, Op op, const KeyPart& part) const {
    return info_->aConstraint[constraint].iColumn == static_cast<int>(part.column) &&
           canNarrow(constraint, op, part.scalar);
  }

  /// Takes equalities on the leading parts, one list among them, and bounds on the next part.
  Narrowing takeConstraints(const KeyParts& parts, double values) {
    Narrowing narrowing;
    std::size_t matched = 0;
    for (const KeyPart& part : parts) {
      if (!part.sortsAsSqlDoes()) break;
      bool isMatched = false;
      for (int i = 0; i < constraintCount(); ++i) {
        const std::optional<Op> op = opOf(i);
        if (!op || !canSeek(i, *op, part) || (op == Op::kIn && narrowing.hasList)) continue;
        takeSeek(i, part, *op);
        narrowing.hasList |= op == Op::kIn;
        isMatched |= *op <= Op::kIn;
        if (*op > Op::kIn) narrowing.share /= 4;
      }
      if (!isMatched) break;
      narrowing.share /= 20;
      ++matched;
    }
    if (matched > 0 && matched == parts.size()) narrowing.share = 1 / values;
    if (narrowing.hasList) narrowing.share *= kListLength;
    narrowing.share = std::max(narrowing.share, 1 / values);
    return narrowing;
  }

  void take(int constraint, Term term) {
    if (term.op == Op::kIn) sqlite3_vtab_in(info_, constraint, 1);
    term.isLiteral = term.op != Op::kIn && literalType(constraint).has_value();
    plan_.terms.push_back(term);
    info_->aConstraintUsage[constraint].argvIndex = static_cast<int>(plan_.terms.size());
    info_->aConstraintUsage[constraint].omit = term.isChecked ? 1 : 0;
  }

  void takeSeek(int constraint, const KeyPart& part, Op op) {
    take(constraint, {.column = part.column,
                      .op = op,
                      .seeks = true,
                      .isChecked = needsCheck(constraint, op, part.scalar)});
    // Many strings can equal one number: '5', '05' and '5.0'.
    const bool isOneValue = part.scalar.meaning == Meaning::kString
                                ? literalType(constraint) == SQLITE_TEXT
                                : !part.scalar.isRounded();
    if (op == Op::kIsNull || (op < Op::kIsNull && isOneValue)) isFixed_[part.column] = true;
  }

  /// Takes the other constraints that need a check or can be field filters, and returns a factor
  /// for the plan's cost.
  ///
  /// SQLite compares two columns without converting either, and by the left one's collation. So a
  /// join on a time or a wide key is steered to the order in which this table gets the other value.
  absl::StatusOr<double> takeChecks() {
    bool hasCheck = false;
    bool missesCheck = false;
    for (int i = 0; i < constraintCount(); ++i) {
      const auto& offered = info_->aConstraint[i];
      const std::optional<Op> op = opOf(i);
      if (!op || offered.iColumn < 0 || info_->aConstraintUsage[i].argvIndex != 0) continue;
      const auto column = static_cast<std::size_t>(offered.iColumn);
      const Scalar& scalar = layout_->columns()[column].type.scalar;
      const Term term{
          .column = column,
          .op = *op,
          .filters = canFilter(layout_->columns()[column], *op) && canNarrow(i, *op, scalar),
          .isChecked = needsCheck(i, *op, scalar)};
      if (offered.usable != 0 && (term.filters || term.isChecked)) take(i, term);
      if (!term.isChecked) continue;
      hasCheck |= offered.usable != 0;
      missesCheck |= offered.usable == 0 && (scalar.isTime() || (scalar.isWide() && column == 0));
    }
    RANGELINE_DETAIL_TRY(checkPeriods());
    return (hasCheck ? kCheckWeight : 1) * (missesCheck ? kMissedCheckWeight : 1);
  }

  /// Refuses to compare two columns of time points whose ticks differ in length. The collation of
  /// such a constraint is that of the left column, and names its period.
  absl::Status checkPeriods() const {
    for (int i = 0; i < info_->nConstraint; ++i) {
      if (info_->aConstraint[i].iColumn < 0) continue;
      const SqlColumn& column = layout_->columns()[info_->aConstraint[i].iColumn];
      const std::string_view collation = sqlite3_vtab_collation(info_, i);
      if (column.type.scalar.unit == Unit::kTicksSinceEpoch &&
          collation.starts_with(kTimeCollation) && collation != kTimeCollation &&
          collation != column.type.scalar.collation()) {
        return invalidArgument(
            "{} is compared with a time that counts ticks of another length; scale one of the two",
            quote(column.path));
      }
    }
    return absl::OkStatus();
  }

  void takeLimit() {
    for (int i = 0; i < constraintCount(); ++i) {
      if (info_->aConstraint[i].usable != 0 && opOf(i) == Op::kLimit) take(i, {.op = Op::kLimit});
    }
  }

  /// Takes the ORDER BY, if a scan that leads with the indexed value, or with the key, gives it.
  bool takeOrder(bool byRange) {
    std::vector<sqlite3_index_info::sqlite3_index_orderby> wanted;
    for (const auto& term : std::span(info_->aOrderBy, info_->nOrderBy)) {
      if (term.iColumn < 0 || !isFixed_[term.iColumn]) wanted.push_back(term);
    }
    Order order{.byRange = byRange};
    auto next = wanted.begin();
    bool canGoOn = true;
    for (const bool isIndexed : {byRange, !byRange}) {
      std::optional<bool> descends;
      for (const KeyPart& part : isIndexed ? layout_->indexed() : layout_->key()) {
        if (next == wanted.end() || isFixed_[part.column]) continue;
        const bool wantsDescent = next->desc != 0;
        if (!canGoOn || !part.sortsAsSqlDoes() || next->iColumn != static_cast<int>(part.column) ||
            descends.value_or(wantsDescent) != wantsDescent) {
          return false;
        }
        descends = wantsDescent;
        canGoOn = !part.scalar.isRounded();
        ++next;
      }
      (isIndexed ? order.descendingRange : order.descendingKeys) = descends.value_or(false);
    }
    if (next != wanted.end()) return false;
    plan_.order = order;
    return true;
  }

  const TableLayout* layout_;
  sqlite3_index_info* info_;
  std::vector<bool> isFixed_;  ///< by column: whether the constraints leave it one value
  Plan plan_;
};

}  // namespace rangeline::detail::sql
