#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/rows/cell_kernels.hpp"
#include "rangeline/rows/row_condition.hpp"
#include "rangeline/rows/run.hpp"
#include "rangeline/rows/unpack.hpp"

namespace rangeline::detail {

/// How many of a run's rows meet a condition, as far as is known without unpacking them. In this
/// order, "and" is the lesser of two and "or" the greater.
enum class Passing : std::uint8_t { kNone, kUnknown, kAll };

/// Finds the rows that meet a condition. Used by one thread at a time.
class ConditionMasks {
 public:
  explicit ConditionMasks(std::shared_ptr<const RowCondition> condition)
      : condition_(std::move(condition)) {}

  /// What the run's stored minima and maxima say.
  Passing judge(const Run& run) {
    if (run.empty() || run.totals == nullptr || run.totals->rows != run.size())
      return Passing::kUnknown;
    verdicts_.clear();
    for (const Step& step : condition_->steps) {
      if (step.op < Op::kNot) {
        verdicts_.push_back(judge(step, run));
      } else if (step.op == Op::kNot) {
        verdicts_.back() = static_cast<Passing>(2 - static_cast<int>(verdicts_.back()));
      } else {
        const Passing right = verdicts_.back();
        verdicts_.pop_back();
        Passing& left = verdicts_.back();
        left = step.op == Op::kAnd ? std::min(left, right) : std::max(left, right);
      }
    }
    return verdicts_.back();
  }

  /// The rows of a block that meet the condition, counted from `block.begin`.
  RowMask mask(const Run& block) {
    const RowMask all = RowMask::below(block.size());
    const std::vector<Step>& steps = condition_->steps;
    masks_.clear();
    for (std::size_t n = 0; n < steps.size(); ++n) {
      const Op op = steps[n].op;
      if (op < Op::kNot) {
        // The right side of an "and" need be known only where the left holds.
        const bool isRightOfAnd = n + 1 < steps.size() && steps[n + 1].op == Op::kAnd;
        masks_.push_back(mask(steps[n], block, isRightOfAnd ? masks_.back() : all));
      } else if (op == Op::kNot) {
        masks_.back() ^= all;
      } else {
        const RowMask right = masks_.back();
        masks_.pop_back();
        op == Op::kAnd ? masks_.back() &= right : masks_.back() |= right;
      }
    }
    return masks_.back();
  }

 private:
  using Op = RowCondition::Op;
  using Step = RowCondition::Step;

  /// Totals leave out the rows whose optional is unset. A condition tests that beside the number,
  /// so what is said here of those rows does not matter.
  static Passing judge(const Step& step, const Run& run) {
    if (step.op != Op::kBetween) return step.op == Op::kNever ? Passing::kNone : Passing::kUnknown;
    const ColumnKind kind = step.kinds.front();
    const auto isWithin = [&](std::uint64_t least, std::uint64_t greatest) {
      return isAtMost(kind, step.low, least) && isAtMost(kind, greatest, step.high);
    };
    // The totals come first, since they have been prefetched and the column may not have been.
    if (const std::optional<ColumnTotals> totals = storedTotals(run, step.column, kind)) {
      if (totals->count() == 0 || !isWithin(totals->max(), totals->min())) return Passing::kNone;
      if (totals->count() == run.size() && isWithin(totals->min(), totals->max()))
        return Passing::kAll;
    }
    const Column& column = run.values()[step.column];
    if (column.mask != 0) return Passing::kUnknown;
    const std::uint64_t cell = column.cell(run.begin);
    return isWithin(cell, cell) ? Passing::kAll : Passing::kNone;
  }

  /// The rows that meet one test. Those outside `wanted` may be left out.
  RowMask mask(const Step& step, const Run& block, const RowMask& wanted) {
    if (step.op == Op::kNever || wanted == RowMask()) return {};
    const Column* const columns = block.values() + step.column;
    if (step.op == Op::kBetween) {
      unpackCells(*columns, block.begin, block.size(), cells_.data());
      return maskBetween(step.kinds.front(), cells_, block.size(), step.low, step.high);
    }
    // A page holds a repeated string once, so most rows have the word of an earlier one.
    std::array<std::optional<std::pair<std::uint64_t, bool>>, 16> known;
    RowMask found;
    wanted.forEach(0, block.size(), [&](std::size_t n) {
      const std::uint64_t word = columns->word(block.begin + n);
      auto& answer = known[word * 0x9e37'79b9'7f4a'7c15 >> 60];
      if (step.kinds.size() > 1 || !answer || answer->first != word)
        answer = {word, holds(step, columns, block.begin + n)};
      if (answer->second) found.add(n);
    });
    return found;
  }

  /// Whether a row meets a `kBytesBetween` or a `kAmong`.
  bool holds(const Step& step, const Column* columns, std::size_t row) {
    if (step.op == Op::kBytesBetween) {
      const std::string_view bytes = columns->bytes(row);
      return bytes >= step.texts.front() && (step.texts.size() == 1 || bytes < step.texts.back());
    }
    encoded_.clear();
    appendEncodedRow(encoded_, step.kinds, columns, row);
    return std::binary_search(step.texts.begin(), step.texts.end(), encoded_);
  }

  std::shared_ptr<const RowCondition> condition_;
  std::vector<Passing> verdicts_;
  std::vector<RowMask> masks_;
  BlockCells cells_{};
  std::string encoded_;
};

}  // namespace rangeline::detail
