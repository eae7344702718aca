#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/value_encoding.hpp"
#include "rangeline/query/detail/totals/groups.hpp"
#include "rangeline/rows/statistics.hpp"
#include "rangeline/rows/totals.hpp"

// One total of a plan, for all groups.

namespace rangeline::detail {

/// A block of rows, cut into groups, and the numbers of its inputs.
struct GroupedBlock {
  const Run& run;
  std::span<const GroupRows> parts;
  std::span<const Numbers> inputs;
};

/// Picks the cells that count out of a block's, for one part after another.
class CountedCells {
 public:
  CountedCells(const BlockCells& cells, const RowMask& rows, std::size_t blockRows)
      : cells_(&cells), rows_(&rows), countsAll_(rows == RowMask::below(blockRows)) {}

  /// They last until the next call.
  [[gnu::always_inline]] CellSpan of(const GroupRows& part) {
    if (countsAll_) return {cells_->data() + part.begin, part.end - part.begin};
    std::size_t count = 0;
    rows_->forEach(part.begin, part.end,
                   [&](std::size_t row) { picked_[count++] = (*cells_)[row]; });
    return {picked_.data(), count};
  }

 private:
  const BlockCells* cells_;
  const RowMask* rows_;
  bool countsAll_;
  BlockCells picked_;
};

class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Adds a run that is all of `group`, given the stored totals of the input, and reads as little
  /// else as it can. False, and it adds nothing, if it needs the numbers.
  virtual bool addStored(const Run& /*run*/, const ColumnTotals& /*stored*/,
                         GroupNumber /*group*/) {
    return false;
  }
  virtual void add(const GroupedBlock& block) = 0;

  virtual bool hasNumber(GroupNumber group) = 0;
  virtual void appendTo(std::string& out, GroupNumber group) = 0;
  virtual void mergeFrom(ByteReader& in, GroupNumber group) = 0;
  /// See `Aggregation::statistic`.
  virtual std::optional<std::uint64_t> statistic(GroupNumber /*group*/) { return std::nullopt; }
};

/// What the accumulators share: a `State` for each group.
template <class State>
class AccumulatorOf : public Accumulator {
 public:
  /// The memory that the states take is added to `bytes`, which must outlive this.
  AccumulatorOf(const TotalsPlan& plan, const Total& total, std::size_t& bytes)
      : total_(total),
        input_(plan.inputs[total.input]),
        bytes_(&bytes),
        isGrouped_(plan.grouping.byKey || plan.grouping.buckets) {}

  bool hasNumber(GroupNumber group) final { return at(group).count() > 0; }
  void appendTo(std::string& out, GroupNumber group) final { at(group).appendTo(out); }
  void mergeFrom(ByteReader& in, GroupNumber group) override { at(group).mergeFrom(in); }

  [[gnu::always_inline]] State& at(GroupNumber group) {
    if (group >= size_) growTo(group);
    return pages_[group / kPageStates][group % kPageStates];
  }

 protected:
  /// Calls `visit(part, cells)` for each part of the block that has a number.
  template <class Visit>
  [[gnu::always_inline]] void forEachPart(const GroupedBlock& block, Visit visit) const {
    const Numbers& numbers = block.inputs[total_.input];
    CountedCells counted(numbers.cells, numbers.rows, block.run.size());
    for (const GroupRows& part : block.parts) {
      if (const CellSpan cells = counted.of(part); !cells.empty()) visit(part, cells);
    }
  }

  static std::optional<std::uint64_t> cellOf(std::optional<double> real) {
    return real ? std::optional(std::bit_cast<std::uint64_t>(*real)) : std::nullopt;
  }

  Total total_;
  NumericInput input_;
  std::size_t* bytes_;

 private:
  /// States lie in pages, so that none is moved when there are more.
  static constexpr std::size_t kPageStates = 128;

  void growTo(GroupNumber group) {
    for (; size_ <= group; ++size_) {
      if (size_ % kPageStates == 0) pages_.emplace_back().reserve(isGrouped_ ? kPageStates : 1);
      pages_.back().emplace_back(input_.kind);
      *bytes_ += sizeof(State);
    }
  }

  bool isGrouped_;
  std::vector<std::vector<State>> pages_;
  std::size_t size_ = 0;
};

class SummaryAccumulator final : public AccumulatorOf<Totals> {
 public:
  using AccumulatorOf::AccumulatorOf;

  bool addStored(const Run& run, const ColumnTotals& stored, GroupNumber group) override {
    Totals& totals = at(group);
    totals.column.merge(stored);
    const Column* const cells = run.values() + input_.column;
    totals.offerEdges(run, run.totals->firstHead, run.totals->lastHead, [&](std::size_t row) {
      const bool isSet = !input_.isOptional || (cells - 1)->word(row) != 0;
      return isSet && stored.counts(cells->cell(row)) ? std::optional(cells->cell(row))
                                                      : std::nullopt;
    });
    return true;
  }

  void add(const GroupedBlock& block) override {
    const Numbers& numbers = block.inputs[total_.input];
    const Run& whole = block.run;
    const Column& heads = whole.columns[kHeadColumn];
    forEachPart(block, [&](const GroupRows& part, CellSpan cells) {
      Totals& totals = at(part.group);
      totals.column.merge(totalsOfCells(input_.kind, cells));
      Run run = whole;
      run.begin = whole.begin + part.begin;
      run.end = whole.begin + part.end;
      totals.offerEdges(run, heads.word(run.begin), heads.word(run.end - 1), [&](std::size_t row) {
        const std::size_t n = row - whole.begin;
        return numbers.rows.has(n) ? std::optional(numbers.cells[n]) : std::nullopt;
      });
    });
  }
};

/// For a minimum or a maximum.
class ExtremeAccumulator final : public AccumulatorOf<GreatestWord> {
 public:
  using AccumulatorOf::AccumulatorOf;

  bool addStored(const Run& /*run*/, const ColumnTotals& stored, GroupNumber group) override {
    if (stored.count() > 0) at(group).add(stored.count(), greatestOf(stored));
    return true;
  }

  void add(const GroupedBlock& block) override {
    if (input_.kind == ColumnKind::kReal)
      return flip_ != 0 ? addAs<double, true>(block) : addAs<double, false>(block);
    if (input_.kind == ColumnKind::kSigned)
      return flip_ != 0 ? addAs<std::int64_t, true>(block) : addAs<std::int64_t, false>(block);
    flip_ != 0 ? addAs<std::uint64_t, true>(block) : addAs<std::uint64_t, false>(block);
  }

  std::optional<std::uint64_t> statistic(GroupNumber group) override {
    const GreatestWord& found = at(group);
    if (found.count() == 0) return std::nullopt;
    return cellOfOrderedWord(input_.kind, found.word() ^ flip_);
  }

 private:
  template <class Number, bool kIsMin>
  void addAs(const GroupedBlock& block) {
    constexpr ColumnKind kKind = kKindOf<Number>;
    forEachPart(block, [&](const GroupRows& part, CellSpan cells) __attribute__((always_inline)) {
      if (cells.size() >= kLeastForLanes)
        return at(part.group).add(cells.size(), greatestOf(totalsOfCells(kKind, cells)));
      auto best = std::bit_cast<Number>(cells.front());
      for (const std::uint64_t cell : cells.subspan(1)) {
        const auto number = std::bit_cast<Number>(cell);
        best = kIsMin ? std::min(best, number) : std::max(best, number);
      }
      const std::uint64_t word = orderedWordOf(kKind, std::bit_cast<std::uint64_t>(best));
      at(part.group).add(cells.size(), kIsMin ? ~word : word);
    });
  }

  std::uint64_t greatestOf(const ColumnTotals& totals) const {
    return orderedWordOf(input_.kind, flip_ != 0 ? totals.min() : totals.max()) ^ flip_;
  }

  /// Reverses the order of words, for a minimum.
  std::uint64_t flip_ = total_.kind == Total::Kind::kMin ? ~std::uint64_t{0} : 0;
};

class MeanAccumulator final : public AccumulatorOf<Mean> {
 public:
  using AccumulatorOf::AccumulatorOf;

  bool addStored(const Run& /*run*/, const ColumnTotals& stored, GroupNumber group) override {
    return at(group).addTotals(stored);
  }

  void add(const GroupedBlock& block) override {
    forEachPart(block, [&](const GroupRows& part, CellSpan cells) {
      at(part.group).add(input_.kind, cells);
    });
  }

  std::optional<std::uint64_t> statistic(GroupNumber group) override {
    return cellOf(at(group).mean());
  }
};

class VarianceAccumulator final : public AccumulatorOf<Moments> {
 public:
  using AccumulatorOf::AccumulatorOf;

  void add(const GroupedBlock& block) override {
    forEachPart(block, [&](const GroupRows& part, CellSpan cells) {
      at(part.group).add(input_.kind, cells);
    });
  }

  std::optional<std::uint64_t> statistic(GroupNumber group) override {
    return cellOf(at(group).variance());
  }
};

class QuantileAccumulator final : public AccumulatorOf<Quantile> {
 public:
  using AccumulatorOf::AccumulatorOf;

  void add(const GroupedBlock& block) override {
    forEachPart(block, [&](const GroupRows& part, CellSpan cells) {
      at(part.group).add(input_.kind, cells);
      *bytes_ += cells.size_bytes();
    });
  }

  void mergeFrom(ByteReader& in, GroupNumber group) override {
    const std::size_t before = in.rest().size();
    at(group).mergeFrom(in);
    *bytes_ += before - in.rest().size();
  }

  std::optional<std::uint64_t> statistic(GroupNumber group) override {
    return cellOf(at(group).at(total_.quantile));
  }
};

class WeightedMeanAccumulator final : public AccumulatorOf<WeightedMean> {
 public:
  WeightedMeanAccumulator(const TotalsPlan& plan, const Total& total, std::size_t& bytes)
      : AccumulatorOf(plan, total, bytes), weightKind_(plan.inputs[total.weight].kind) {}

  void add(const GroupedBlock& block) override {
    const std::size_t size = block.run.size();
    const Numbers& numbers = block.inputs[total_.input];
    const Numbers& weights = block.inputs[total_.weight];
    RowMask pairs = numbers.rows;
    pairs &= weights.rows;
    CountedCells left(asReals(input_.kind, numbers.cells, size, numberReals_), pairs, size);
    CountedCells right(asReals(weightKind_, weights.cells, size, weightReals_), pairs, size);
    for (const GroupRows& part : block.parts) at(part.group).add(left.of(part), right.of(part));
  }

  std::optional<std::uint64_t> statistic(GroupNumber group) override {
    return cellOf(at(group).mean());
  }

 private:
  /// The first `count` cells as those of reals. Integers are converted into `converted`.
  static const BlockCells& asReals(ColumnKind kind, const BlockCells& cells, std::size_t count,
                                   BlockCells& converted) {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no caller passes a temporary
    if (kind == ColumnKind::kReal) return cells;
    convertToReals(kind, {cells.data(), count}, converted.data());
    return converted;
  }

  ColumnKind weightKind_;
  BlockCells numberReals_{};
  BlockCells weightReals_{};
};

inline std::unique_ptr<Accumulator> makeAccumulator(const TotalsPlan& plan, const Total& total,
                                                    std::size_t& bytes) {
  switch (total.kind) {
    case Total::Kind::kSummary:
      return std::make_unique<SummaryAccumulator>(plan, total, bytes);
    case Total::Kind::kWeightedMean:
      return std::make_unique<WeightedMeanAccumulator>(plan, total, bytes);
    case Total::Kind::kVariance:
      return std::make_unique<VarianceAccumulator>(plan, total, bytes);
    case Total::Kind::kQuantile:
      return std::make_unique<QuantileAccumulator>(plan, total, bytes);
    case Total::Kind::kMean:
      return std::make_unique<MeanAccumulator>(plan, total, bytes);
    default:
      return std::make_unique<ExtremeAccumulator>(plan, total, bytes);
  }
}

}  // namespace rangeline::detail
