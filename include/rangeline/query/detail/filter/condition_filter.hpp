#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "rangeline/rows/condition_masks.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// Passes the rows that meet a condition, and then the host's own filter, if there is one.
class ConditionFilter final : public RowFilter {
 public:
  ConditionFilter(std::shared_ptr<const RowCondition> condition, std::unique_ptr<RowFilter> host)
      : masks_(std::move(condition)), host_(std::move(host)) {}

  absl::StatusOr<std::size_t> seek(Run& run, std::size_t most, std::uint64_t& examined) override {
    constexpr std::size_t kMostOffered = 64;
    // The flag stays down if the host's filter throws, since any run may then come next.
    if (!std::exchange(isInRun_, false)) {
      passing_ = masks_.judge(run);
      block_ = {};
    }
    std::size_t accepted = 0;
    while (accepted == 0 && !run.empty()) {
      Run meeting = findMeeting(run, host_ ? kMostOffered : most, examined);
      if (host_) {
        const std::size_t offered = meeting.size();
        RANGELINE_DETAIL_ASSIGN(accepted, host_->seek(meeting, most, examined));
        run.take(offered - meeting.size());
      } else {
        examined += accepted = meeting.size();
      }
    }
    isInRun_ = run.size() > accepted;
    return accepted;
  }

  DecodedRows* decoded() override { return host_ ? host_->decoded() : nullptr; }

  bool givesMasks() const override { return !host_; }

  absl::Status forEachBlock(const Run& whole, VisitBlock visit) override {
    const Passing passing = masks_.judge(whole);
    if (passing == Passing::kAll) return visit(whole, nullptr);
    for (Run run = whole; passing == Passing::kUnknown && !run.empty();) {
      const Run block = run.take(std::min(run.size(), kBlockRows));
      if (const RowMask mask = masks_.mask(block); mask != RowMask())
        RANGELINE_DETAIL_TRY(visit(block, &mask));
    }
    return absl::OkStatus();
  }

 private:
  /// Removes the leading rows of `run` that fail the condition, and returns up to `most` that then
  /// meet it.
  Run findMeeting(Run& run, std::size_t most, std::uint64_t& examined) {
    if (passing_ == Passing::kNone) run.take(run.size());
    if (passing_ != Passing::kUnknown) return Run(run).take(std::min(run.size(), most));
    for (;;) {
      if (run.empty()) return run;
      if (leftInBlock(run) == 0) {
        block_ = Run(run).take(std::min(run.size(), kBlockRows));
        mask_ = masks_.mask(block_);
      }
      const std::size_t failing = countAlike(run, false, kBlockRows);
      examined += failing;
      if (failing > 0) run.take(failing);
      if (const std::size_t meeting = countAlike(run, true, most); meeting > 0)
        return Run(run).take(meeting);
    }
  }

  /// How many of the leading rows of `run` the mask covers.
  std::size_t leftInBlock(const Run& run) const {
    const std::size_t begin = std::max(run.begin, block_.begin);
    return std::max(std::min(run.end, block_.end), begin) - begin;
  }

  /// How many of the leading rows of `run`, up to `most`, are known to meet the condition, or not.
  std::size_t countAlike(const Run& run, bool meets, std::size_t most) const {
    most = std::min(most, leftInBlock(run));
    std::size_t count = 0;
    while (count < most && mask_.has(run.row(count) - block_.begin) == meets) ++count;
    return count;
  }

  ConditionMasks masks_;
  std::unique_ptr<RowFilter> host_;
  bool isInRun_ = false;  ///< whether the next call goes on with the last call's run
  Passing passing_ = Passing::kUnknown;
  Run block_;  ///< the rows that `mask_` is of
  RowMask mask_;
};

}  // namespace rangeline::detail
