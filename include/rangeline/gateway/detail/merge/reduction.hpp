#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/gateway/detail/merge/gateway_rows.hpp"

namespace rangeline::detail {

/// Reduces a query's rows to one answer. Each replica reduces its own portion, unless a limit or a
/// choice of last rows spans portions; then the rows come to the gateway.
class Reduction {
 public:
  virtual ~Reduction() = default;

  /// What to ask of each portion's rows.
  virtual Task task() const = 0;
  /// Forgets all that was merged.
  virtual void reset(const Routing& routing) = 0;
  /// Adds one portion's reply, and says how many bytes the answer then takes.
  virtual absl::StatusOr<std::size_t> merge(const Reply& reply) = 0;
  /// Reduces all the rows in the gateway.
  virtual absl::Status reduceHere(RowStream rows, const Routing& routing) = 0;

  absl::Status run(const Call& call, const GlobalScan& query) {
    const Timer timer = call.request->startTimer();
    const auto planAndReduce = [&] { return attempt(call, query, timer); };
    return replanWhileMoved(planAndReduce(), planAndReduce);
  }

 private:
  absl::Status attempt(const Call& call, const GlobalScan& query, const Timer& timer) {
    reset(call.request->routing());
    RANGELINE_DETAIL_ASSIGN(const std::vector<PlannedPortion> portions,
                            call.request->plan(query.scan, query.showRange));
    if (portions.size() > 1 &&
        (query.scan.limit != kUnlimited || choosesAmongTiers(query.scan, portions))) {
      call.request->endBy(timer);
      return reduceHere(GatewayRows::open(call, GlobalScan(query)), call.request->routing());
    }
    std::vector<Job> jobs;
    jobs.reserve(portions.size());
    for (const PlannedPortion& portion : portions)
      aimJob(jobs.emplace_back(Job{portion, jobs.size(), task(), {}}), query);
    return scatter(call, jobs, timer, [&](std::size_t /*number*/, const Request::Served& served) {
      return merge(served.reply);
    });
  }
};

class CountReduction final : public Reduction {
 public:
  std::uint64_t count = 0;

  Task task() const override { return {.kind = Task::Kind::kCount}; }
  void reset(const Routing& /*routing*/) override { count = 0; }
  absl::StatusOr<std::size_t> merge(const Reply& reply) override {
    count += reply.count;
    return 0;
  }
  absl::Status reduceHere(RowStream rows, const Routing& /*routing*/) override {
    RANGELINE_DETAIL_ASSIGN(count, countRows(std::move(rows)));
    return absl::OkStatus();
  }
};

/// Numbers rows in the order that they come. After a retry, replicas that number equal rows
/// differently may have given some each.
class ArrivalOrder {
 public:
  /// `width` counts a whole row's columns, and `lastFirst` says that equal rows come in reverse.
  ArrivalOrder(std::size_t width, bool lastFirst) : width_(width), lastFirst_(lastFirst) {}

  /// The same rows with their new numbers. They last until the next call.
  Run renumber(const Run& run) {
    rows_ += run.size();
    if (sequences_.size() < run.end) sequences_.resize(run.end);
    const std::uint64_t least = lastFirst_ ? kLastSequence - rows_ : rows_ - run.size();
    for (std::size_t row = run.begin; row < run.end; ++row)
      sequences_[row] = least + (row - run.begin);
    columns_.assign(run.columns, run.columns + width_);
    columns_[kSequenceColumn] = Column::strided(sequences_.data(), 1, 0, nullptr);
    return {run.key, columns_.data(), run.begin, run.end, run.backward};
  }

 private:
  std::size_t width_;
  bool lastFirst_;
  std::uint64_t rows_ = 0;
  std::vector<std::uint64_t> sequences_;
  std::vector<Column> columns_;
};

class TotalsReduction final : public Reduction {
 public:
  std::unique_ptr<Aggregation> totals;

  /// `asked` has the plan, and `makeMeasure` if that needs one.
  explicit TotalsReduction(Task asked) : task_(std::move(asked)) {}

  Task task() const override { return task_; }
  void reset(const Routing& routing) override {
    totals = startAggregation(task_.totals, task_.measure(), true, routing.options.memoryBytes);
  }
  absl::StatusOr<std::size_t> merge(const Reply& reply) override {
    RANGELINE_DETAIL_TRY(totals->merge(reply.body));
    totals->unread = {std::max(totals->unread.below, reply.cutoff), reply.hasMore};
    return totals->memoryBytes();
  }
  absl::Status reduceHere(RowStream rows, const Routing& routing) override {
    RANGELINE_DETAIL_TRY(rows.error());
    ArrivalOrder arrivals(routing.kinds.size(), rows.source()->scan().order.descendingRange);
    RANGELINE_DETAIL_TRY(rows.forEachRun([&](const Run& run) {
      return totals->add(arrivals.renumber(run), nullptr, rows.decoded());
    }));
    totals->unread = Unread::of(rows);
    return absl::OkStatus();
  }

 private:
  Task task_;
};

/// Runs a host's API. `Api` is the internals of a `MapReduce`.
class ApiReduction final : public Reduction {
 public:
  /// `total` must outlive it.
  ApiReduction(Task asked, ApiTotal& total) : task_(std::move(asked)), total_(&total) {}

  Task task() const override { return task_; }
  void reset(const Routing& /*routing*/) override { total_->reset(); }
  absl::StatusOr<std::size_t> merge(const Reply& reply) override { return total_->add(reply.body); }

  absl::Status reduceHere(RowStream rows, const Routing& /*routing*/) override {
    RANGELINE_DETAIL_ASSIGN(const std::string whole, task_.map(std::move(rows), task_.arguments));
    return total_->add(whole).status();
  }

 private:
  Task task_;
  ApiTotal* total_;
};

}  // namespace rangeline::detail
