#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/recycled.hpp"
#include "rangeline/gateway/detail/merge/portion_rows.hpp"
#include "rangeline/gateway/detail/merge/shard_tasks.hpp"
#include "rangeline/query/detail/last_rows.hpp"
#include "rangeline/rows/merged_runs.hpp"

namespace rangeline::detail {

/// Wraps a filter that runs in the caller's cursor, so that its exception fails the request, as it
/// does when the filter runs in a portion.
class GuardedFilter final : public RowFilter {
 public:
  explicit GuardedFilter(std::unique_ptr<RowFilter> filter) : filter_(std::move(filter)) {}

  absl::StatusOr<std::size_t> seek(Run& run, std::size_t most, std::uint64_t& examined) override {
    return guardedResult([&] { return filter_->seek(run, most, examined); });
  }

  DecodedRows* decoded() override { return filter_->decoded(); }

 private:
  std::unique_ptr<RowFilter> filter_;
};

/// The rows of all portions in one order. If purviews move under it, it plans again from the last
/// row.
class GatewayRows final : public RowSource, public Recycled<GatewayRows> {
 public:
  /// Fetches the first page of every portion.
  static RowStream open(const Call& call, GlobalScan&& query) {
    // The filter applies after last rows are chosen, and any new plan may choose them here.
    std::unique_ptr<RowFilter> filter;
    if (query.scan.lastPerKey != kUnlimited) filter = std::exchange(query.filter, {}).make();
    if (filter) filter = std::make_unique<GuardedFilter>(std::move(filter));
    auto rows = openSource(call, std::move(query), /*isFilteredHere=*/filter != nullptr);
    return {std::move(rows), std::move(filter)};
  }

  /// As `open`, for a caller that has taken any filter that cannot run in the portions.
  static absl::StatusOr<std::unique_ptr<GatewayRows>> openSource(const Call& call,
                                                                 GlobalScan&& query,
                                                                 bool isFilteredHere) {
    std::unique_ptr<GatewayRows> rows(new GatewayRows(call, std::move(query)));
    rows->isFilteredHere_ = isFilteredHere;
    RANGELINE_DETAIL_TRY(replanWhileMoved(rows->start(), [&] { return rows->start(); }));
    return rows;
  }

  /// Asks the label set of `row`, which is part of the last run, for the rows of `later` after it.
  absl::StatusOr<std::unique_ptr<GatewayRows>> openAfter(const Run& row, Scan later) const {
    GlobalScan query{.scan = std::move(later), .showRange = query_.showRange};
    markRow(row, 0, query.after);
    query.after->identity.feed.reset();
    appendRange(query.scan.range.from, row.place(0));
    query.scan.bound = raisedTo(scan().bound.get(), position());
    const std::shared_ptr<Request> sibling =
        call_.request->sibling(inputs_[merged_->current()].labels);
    auto rows = openSource({sibling, call_.pool}, std::move(query), false);
    call_.request->noteGapsOf(*sibling);
    return rows;
  }

  void allowManyKeys() override {
    allowsManyKeys_ = true;
    if (portions_.size() == 1) portions_.front()->allowManyKeys();
  }

  absl::Status next(Run& run) override {
    if (!given_.empty()) markRow(given_, given_.size() - 1, query_.after);
    absl::Status read = replanWhileMoved(merged_->next(given_), [&] {
      if (query_.after) query_.after->identity.feed.reset();
      const Position reached = position();
      query_.scan.bound = raisedTo(query_.scan.bound.get(), reached);
      RANGELINE_DETAIL_TRY(start());
      if (writesMoveKeys(scan()) && position().offsets() != reached.offsets())
        return momentLost("");
      return merged_->next(given_);
    });
    if (!read.ok()) {
      given_ = {};
      call_.request->logOutcome("reading rows", read);
    }
    run = given_;
    return read;
  }

  bool isDone() const override {
    // A merge of several inputs holds rows of its own.
    return inputs_.size() == 1 && inputs_.front().portion != nullptr &&
           inputs_.front().portion->isDone();
  }

  const Scan& scan() const override { return query_.scan; }
  std::string_view mirrorName() const override { return call_.request->routing().name; }
  Position position() const override { return call_.request->position(); }
  std::uint64_t chunksRead() const override { return 0; }
  std::string_view cutoff() const override { return cutoff_; }

  void noteDelivered(const Run& run, std::size_t n) override { markRow(run, n, delivered_); }

  std::string pageToken(const std::optional<Mark>& /*delivered*/) const override {
    return GlobalPage{pageOwner(mirrorName(), scan()), delivered_, offsetsOnly(position())}.token();
  }

 private:
  /// One input of the merge: a portion, or the last rows chosen among one shard's tiers.
  struct MergeInput {
    std::string shard;
    Labels labels;
    const PortionRows* portion = nullptr;  ///< null if `choice` is set
    const LastRows* choice = nullptr;

    const PageProvenance& provenance() const {
      return *(portion != nullptr ? portion->provenance() : choice->provenance());
    }
  };

  GatewayRows(Call call, GlobalScan&& query)
      : call_(std::move(call)), query_(std::move(query)), delivered_(query_.after) {}

  const ColumnKinds& kinds() const { return call_.request->routing().kinds; }

  /// Sets `target` to the mark of row `n` of `run`, which is part of the last run that `next` gave.
  void markRow(const Run& run, std::size_t n, std::optional<GlobalMark>& target) const {
    if (!target) target.emplace();
    const MergeInput& input = inputs_[merged_->current()];
    KeyBytes room;
    target->mark.assign(run.keyOf(run.row(n), room), run.place(n));
    target->shard = input.shard;
    target->servedBy = input.provenance().servedBy;
    target->identity = input.provenance().identity;
    if (scan().isHistory()) target->identity.fingerprint = fingerprintOf(run, run.row(n), kinds());
  }

  absl::Status start() {
    RANGELINE_DETAIL_ASSIGN(const std::vector<PlannedPortion> portions,
                            call_.request->plan(scan(), query_.showRange));
    merged_ = std::make_unique<MergedRuns>(scan().order);
    inputs_.clear();
    portions_.clear();
    heldBytes_ = 0;
    addInputs(portions);
    if (allowsManyKeys_) allowManyKeys();

    absl::InlinedVector<const Job*, 4> jobs;
    for (PortionRows* portion : portions_) jobs.push_back(&portion->job());
    return scatter(call_, jobs, call_.request->startTimer(),
                   [&](std::size_t number, Request::Served&& served) {
                     cutoff_ = std::max(cutoff_, served.reply.cutoff);
                     return portions_[number]->load(std::move(served));
                   });
  }

  void addInputs(const std::vector<PlannedPortion>& portions) {
    const bool amongTiers = choosesAmongTiers(scan(), portions);
    absl::InlinedVector<std::string, 1> shards;
    for (const PlannedPortion& portion : portions) shards.push_back(portion.shard.name());
    absl::InlinedVector<std::string_view, 1> inOrder(shards.begin(), shards.end());
    std::ranges::sort(inOrder);
    MergedRuns* tiers = nullptr;
    for (const PlannedPortion& portion : portions) {
      const std::string& shard = shards[portions_.size()];
      const auto tieBreak =
          static_cast<std::size_t>(std::ranges::lower_bound(inOrder, shard) - inOrder.begin());
      auto rows = std::make_unique<PortionRows>(call_, portion, portions_.size(), heldBytes_);
      Job& job = rows->job();
      aimJob(job, query_);
      if (amongTiers && (inputs_.empty() || inputs_.back().shard != shard))
        tiers = addChoice(job.task.scan, portion.shard, tieBreak);
      if (amongTiers) job.task = taskOfTier(std::move(job.task));
      if (writesMoveKeys(job.task.scan)) job.task.start = nameRead(job.task.scan);
      sizePages(job.task, portions.size());

      portions_.push_back(rows.get());
      if (!amongTiers)
        inputs_.push_back({.shard = shard, .labels = portion.shard.labels, .portion = rows.get()});
      (amongTiers ? *tiers : *merged_).add(std::move(rows), tieBreak);
    }
  }

  /// Returns the merge to which the portions that follow, the shard's tiers, are to be added.
  MergedRuns* addChoice(const Scan& wanted, const Shard& shard, std::size_t tieBreak) {
    auto tiers = std::make_unique<MergedRuns>(LastRows::scanOfTiers(wanted).order);
    MergedRuns* added = tiers.get();
    const auto provenanceOfRun = [this, added, first = portions_.size()] {
      return portions_[first + added->current()]->provenance();
    };
    auto choice = std::make_unique<LastRows>(std::move(tiers), wanted, provenanceOfRun, kinds(),
                                             call_.request->capBytes());
    inputs_.push_back({.shard = shard.name(), .labels = shard.labels, .choice = choice.get()});
    merged_->add(std::move(choice), tieBreak);
    return added;
  }

  /// The task for one tier. Choosing last rows needs those on both sides of the mark, so the tier
  /// does not resume at the mark, and only reports the marked row's sequence number.
  static Task taskOfTier(Task whole) {
    Task task;
    if (whole.afterIdentity) task.sought = {*whole.scan.after, *whole.afterIdentity};
    task.scan = LastRows::scanOfTiers(std::move(whole.scan));
    return task;
  }

  /// Asks that all the pages of a portion be of one moment; see `Task::start`.
  StartPoint nameRead(const Scan& portion) const {
    const bool fitsPage =
        portion.limit < call_.request->routing().options.pageRows && !isFilteredHere_;
    return {fitsPage ? StartPoint::Kind::kNow : StartPoint::Kind::kCurrentRows,
            call_.request->uniqueName()};
  }

  void sizePages(Task& task, std::size_t portions) const {
    // A parsed page takes up to this many times its bytes.
    constexpr std::size_t kGrowth = 32;
    task.pageBytes = call_.request->pageBytes(portions * kGrowth);
    // One row past the limit tells whether there is another page.
    task.scan.limit = std::min(task.scan.limit, call_.request->routing().options.pageRows - 1) + 1;
  }

  Call call_;
  GlobalScan query_;  ///< its `after` is the end of the last run that the reader has finished
  std::optional<GlobalMark> delivered_;
  bool isFilteredHere_ = false;
  bool allowsManyKeys_ = false;
  std::size_t heldBytes_ = 0;
  std::unique_ptr<MergedRuns> merged_;
  std::vector<MergeInput> inputs_;
  std::vector<PortionRows*> portions_;
  Run given_;
  std::string cutoff_;  ///< the highest of the portions
};

}  // namespace rangeline::detail
