#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include "rangeline/query/detail/totals/totals_plan.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/query/detail/row_identity.hpp"
#include "rangeline/rows/result_page.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// Chooses each key's last rows when its history lies in several tiers. It holds one key's rows at
/// a time or, in an order by range, those of all keys.
class LastRows final : public RunSource {
 public:
  /// What to ask of each tier: its own last rows, key by key, last first.
  static Scan scanOfTiers(Scan scan) {
    if (scan.after && !scan.order.byRange) {
      ByteRange ahead;
      scan.order.descendingKeys ? ahead.endAt(scan.after->key) : ahead.startAt(scan.after->key);
      scan.narrowKeys(ahead);
    }
    scan.order = {.descendingKeys = scan.order.descendingKeys, .descendingRange = true};
    scan.showsDeletes = scan.reading != Reading::kRange;
    scan.after.reset();
    scan.limit = kUnlimited;
    return scan;
  }

  /// Gives the provenance of the last run of the tiers.
  using ProvenanceOfRun = std::function<std::shared_ptr<const PageProvenance>()>;

  /// `tiers` is the merge of the answers to `scanOfTiers(scan)`. Without `provenanceOfRun`, one
  /// mirror has numbered all their rows and the scan's mark.
  LastRows(std::unique_ptr<RunSource> tiers, const Scan& scan, ProvenanceOfRun provenanceOfRun,
           ColumnKinds kinds, std::size_t capBytes)
      : tiers_(std::move(tiers)),
        order_(scan.order),
        lastPerKey_(scan.lastPerKey),
        showsDeletes_(scan.showsDeletes),
        after_(scan.after),
        provenanceOfRun_(std::move(provenanceOfRun)),
        kinds_(std::move(kinds)),
        capBytes_(capBytes) {}

  absl::Status next(Run& run) override {
    while (next_ == rows_.size() && !ended_) {
      RANGELINE_DETAIL_ASSIGN(std::string chosen, choose());
      RANGELINE_DETAIL_TRY(page_.load(std::move(chosen), kinds_, true));
      arrange();
    }
    run = next_ < rows_.size() ? rows_[next_++].run : Run();
    return absl::OkStatus();
  }

  /// Who gave the last run that `next` gave.
  const std::shared_ptr<const PageProvenance>& provenance() const {
    return provenances_[rows_[next_ - 1].runNumber];
  }

 private:
  struct Row {
    Run run;                ///< a run of this row alone
    std::size_t runNumber;  ///< which of the page's runs it came from
  };

  absl::StatusOr<std::string> choose() {
    std::string page;
    provenances_.clear();
    for (std::size_t rows = 0;; ahead_ = {}) {
      if (ahead_.empty()) RANGELINE_DETAIL_TRY(tiers_->next(ahead_));
      ended_ = ahead_.empty();
      if (ended_) return page;
      if (ahead_.key != key_) {
        if (!page.empty() && !order_.byRange) return page;
        key_ = ahead_.key;
        wanted_ = lastPerKey_;
      }
      const Run taken = ahead_.take(std::min<std::uint64_t>(ahead_.size(), wanted_));
      wanted_ -= taken.size();
      if (taken.empty() || (taken.isDelete && !showsDeletes_)) continue;
      appendToPage(page, kinds_, taken);
      provenances_.push_back(provenanceOfRun_ ? provenanceOfRun_() : nullptr);
      rows += taken.size();
      if (page.size() + rows * (3 * sizeof(Row) + kinds_.size() * kWordBytes) > capBytes_)
        return overMemoryCap(capBytes_);
    }
  }

  void arrange() {
    rows_.clear();
    next_ = 0;
    for (std::size_t number = 0; number < page_.runs().size(); ++number) {
      for (Run run = page_.runs()[number]; !run.empty();) {
        Run row = run.take(1);
        row.backward = order_.descendingRange;
        if (followsMark(row, provenances_[number].get())) rows_.push_back({row, number});
      }
    }
    std::sort(rows_.begin(), rows_.end(), [&](const Row& a, const Row& b) {
      return order_.precedes(a.run.key, placeByArrival(a), b.run.key, placeByArrival(b));
    });
  }

  bool followsMark(const Run& row, const PageProvenance* provenance) const {
    if (!after_) return true;
    PlaceView mark = after_->place;
    if (provenance != nullptr) mark.sequence = provenance->soughtSequence.value_or(mark.sequence);
    return order_.precedes(after_->key, mark, row.key, row.place(0));
  }

  /// The row's place, with its order of arrival for a sequence number. Equal rows may have come
  /// from replicas that number them differently, but always came last first.
  PlaceView placeByArrival(const Row& row) const {
    const Run& whole = page_.runs()[row.runNumber];
    PlaceView place = row.run.place(0);
    place.sequence = kLastSequence - whole.end + (row.run.begin - whole.begin);
    return place;
  }

  std::unique_ptr<RunSource> tiers_;
  Order order_;
  std::uint64_t lastPerKey_;
  bool showsDeletes_;
  std::optional<Mark> after_;
  ProvenanceOfRun provenanceOfRun_;
  ColumnKinds kinds_;
  std::size_t capBytes_;

  Run ahead_;
  std::optional<std::string> key_;
  std::uint64_t wanted_ = 0;  ///< how many more rows of `key_` to choose
  bool ended_ = false;
  ResultPage page_;
  std::vector<std::shared_ptr<const PageProvenance>>
      provenances_;  ///< who gave each run of the page
  std::vector<Row> rows_;
  std::size_t next_ = 0;
};

}  // namespace rangeline::detail
