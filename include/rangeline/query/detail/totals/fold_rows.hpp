#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/query/detail/totals/accumulators.hpp"
#include "rangeline/query/detail/totals/aggregation.hpp"
#include "rangeline/query/detail/totals/groups.hpp"
#include "rangeline/rows/unpack.hpp"
#include "rangeline/scan/token.hpp"

namespace rangeline::detail {

/// Reduces rows to the totals of a plan, in one pass.
///
/// A run that lies in one group answers from its stored totals. Any other is taken a block at a
/// time: it is cut into groups, each input is unpacked once, and each total folds the parts.
class RowAggregation final : public Aggregation {
 public:
  /// See `startAggregation`.
  RowAggregation(TotalsPlan plan, std::unique_ptr<Measure> measure, bool keysRecur,
                 std::size_t capBytes)
      : plan_(std::move(plan)),
        measure_(std::move(measure)),
        groups_(plan_.grouping, keysRecur),
        capBytes_(capBytes),
        inputs_(plan_.inputs.size()),
        loadedIn_(plan_.inputs.size()) {
    for (const Total& total : plan_.totals) {
      all_.push_back(accumulators_.size());
      accumulators_.push_back(makeAccumulator(plan_, total, stateBytes_));
    }
  }
  RowAggregation(const RowAggregation&) = delete;
  RowAggregation& operator=(const RowAggregation&) = delete;
  ~RowAggregation() override = default;

  absl::Status add(const Run& whole, const RowMask* rows, DecodedRows* decoded) override {
    Run run = whole;
    run.backward = false;
    groups_.useKey(run.key);
    if (rows == nullptr && run.totals != nullptr) {
      if (const std::optional<GroupNumber> group = groups_.groupOfWhole(run))
        RANGELINE_DETAIL_TRY(addStored(run, *group, decoded));
    }
    if (!run.empty()) RANGELINE_DETAIL_TRY(addBlocks(run, rows, decoded, all_));
    return checkSize();
  }

  bool needsRows() const override {
    const auto isNeverStored = [](const Total& total) { return total.kind > Total::Kind::kMean; };
    return plan_.grouping.buckets || measure_ || std::ranges::any_of(plan_.totals, isNeverStored);
  }

  ColumnSet columnsRead() const override {
    ColumnSet columns = plan_.grouping.buckets ? bitOfColumn(kHeadColumn) : 0;
    for (const NumericInput& input : plan_.inputs) {
      if (input.isComputed) return kAllColumns;
      const std::size_t column = kFirstValueColumn + input.column;
      columns |= bitOfColumn(column) | (input.isOptional ? bitOfColumn(column - 1) : 0);
    }
    return columns;
  }

  bool isUngrouped() const override { return !plan_.grouping.byKey && !plan_.grouping.buckets; }

  std::string encode() override {
    std::string out;
    for (GroupNumber group = 0; group < groups_.size(); ++group) {
      // Even rows with no number say which keys have empty buckets, and how far those reach.
      if (!plan_.grouping.keepsEmpty() && !hasNumber(group)) continue;
      appendSized(out, groups_.nameOf(group));
      for (const auto& accumulator : accumulators_) accumulator->appendTo(out, group);
    }
    return out;
  }

  absl::Status merge(std::string_view encoded) override {
    for (ByteReader in(encoded); !in.rest().empty();) {
      const std::optional<GroupNumber> group = groups_.named(in.sized());
      if (!group && in.ok()) {
        return failedPrecondition(
            "a replica's buckets start elsewhere than the gateway's; give both the same rules of "
            "the time zone");
      }
      for (std::size_t n = 0; group && n < accumulators_.size(); ++n)
        accumulators_[n]->mergeFrom(in, *group);
      if (!in.ok()) return badMessage("partial result");
      RANGELINE_DETAIL_TRY(checkSize());
    }
    return absl::OkStatus();
  }

  std::size_t memoryBytes() const override { return stateBytes_ + groups_.memoryBytes(); }

  absl::StatusOr<GroupList> list(const GroupShape& shape) override {
    RANGELINE_DETAIL_ASSIGN(GroupList list, groups_.list(shape, unread, [&](GroupNumber group) {
      return hasNumber(group);
    }));
    // Empty buckets have no state, but take as much room in the result as any other.
    const auto summaries = std::ranges::count(plan_.totals, Total::Kind::kSummary, &Total::kind);
    if (list.groups.size() * static_cast<std::size_t>(summaries) * sizeof(Totals) > capBytes_)
      return overMemoryCap(capBytes_);
    return list;
  }

  Totals& summary(std::size_t total, GroupNumber group) override {
    return static_cast<SummaryAccumulator&>(*accumulators_[total]).at(group);
  }

  std::optional<std::uint64_t> statistic(std::size_t total, GroupNumber group) override {
    return accumulators_[total]->statistic(group);
  }

 private:
  bool hasNumber(GroupNumber group) const {
    return std::ranges::any_of(accumulators_,
                               [&](const auto& one) { return one->hasNumber(group); });
  }

  absl::Status checkSize() const {
    if (groups_.size() > kMostGroups) return tooMany("groups");
    return capBytes_ != kUnlimited && memoryBytes() > capBytes_ ? overMemoryCap(capBytes_)
                                                                : absl::OkStatus();
  }

  /// Adds the rows that the stored totals of `run` cover, and removes them from it.
  absl::Status addStored(Run& run, GroupNumber group, DecodedRows* decoded) {
    Run covered = run;
    run.begin = covered.end = run.begin + std::min(run.totals->rows, run.size());
    if (covered.empty()) return absl::OkStatus();
    unanswered_.clear();
    StoredTotals stored(*covered.totals);
    for (const std::size_t n : all_) {
      const NumericInput& input = plan_.inputs[plan_.totals[n].input];
      ColumnTotals totals(input.kind);
      if (input.isComputed || !stored.read(input.column, totals) ||
          !accumulators_[n]->addStored(covered, totals, group))
        unanswered_.push_back(n);
    }
    return unanswered_.empty() ? absl::OkStatus()
                               : addBlocks(covered, nullptr, decoded, unanswered_);
  }

  /// Adds the rows of `run` to the totals of those numbers.
  absl::Status addBlocks(Run run, const RowMask* rows, DecodedRows* decoded,
                         std::span<const std::size_t> totals) {
    while (!run.empty()) {
      const Run block = run.take(std::min(run.size(), kBlockRows));
      const RowMask counted = rows != nullptr ? *rows : RowMask::below(block.size());
      const GroupedBlock grouped{
          block, {parts_.data(), groups_.cut(block, rows, parts_.data())}, inputs_};
      ++blocks_;
      if (measure_) RANGELINE_DETAIL_TRY(computeInputs(block, counted, decoded));
      for (const std::size_t n : totals) {
        unpackInput(plan_.totals[n].input, block, counted);
        unpackInput(plan_.totals[n].weight, block, counted);
        accumulators_[n]->add(grouped);
      }
    }
    return absl::OkStatus();
  }

  absl::Status computeInputs(const Run& block, const RowMask& counted, DecodedRows* decoded) {
    for (std::size_t n = 0; n < inputs_.size(); ++n) {
      if (!plan_.inputs[n].isComputed) continue;
      inputs_[n].rows = {};
      loadedIn_[n] = blocks_;
    }
    return measure_->read(block, counted, decoded, inputs_);
  }

  /// Unpacks an input's column, unless another total already has.
  void unpackInput(std::size_t number, const Run& block, const RowMask& counted) {
    if (std::exchange(loadedIn_[number], blocks_) == blocks_) return;
    const NumericInput& input = plan_.inputs[number];
    const Column* const column = block.values() + input.column;
    Numbers& numbers = inputs_[number];
    numbers.rows = counted;
    if (input.isOptional) {
      unpackCells(*(column - 1), block.begin, block.size(), numbers.cells.data());
      numbers.rows &= maskBetween(ColumnKind::kPresence, numbers.cells, block.size(), 1, 1);
    }
    unpackCells(*column, block.begin, block.size(), numbers.cells.data());
    // Reals that are packed as decimals are never NaN.
    if (input.kind == ColumnKind::kReal && (column->decimals == 0 || column->hasExceptions()) &&
        hasNaN({numbers.cells.data(), block.size()})) {
      constexpr double kInfinity = std::numeric_limits<double>::infinity();
      numbers.rows &= maskBetween(input.kind, numbers.cells, block.size(),
                                  std::bit_cast<std::uint64_t>(-kInfinity),
                                  std::bit_cast<std::uint64_t>(kInfinity));
    }
  }

  TotalsPlan plan_;
  std::unique_ptr<Measure> measure_;
  Groups groups_;
  std::size_t capBytes_;
  std::size_t stateBytes_ = 0;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;  ///< one for each total
  std::vector<std::size_t> all_;                            ///< the numbers of all the totals
  std::vector<std::size_t> unanswered_;  ///< those of them that stored totals could not answer

  std::uint64_t blocks_ = 0;  ///< how many have been started
  std::array<GroupRows, kBlockRows> parts_;
  std::vector<Numbers> inputs_;
  std::vector<std::uint64_t> loadedIn_;  ///< for each input, the block that its numbers are of
};

}  // namespace rangeline::detail
