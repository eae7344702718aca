#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/log_corr.hpp"
#include "rangeline/base/detail/random.hpp"
#include "rangeline/base/detail/timer.hpp"
#include "rangeline/gateway/detail/route/replica_choice.hpp"
#include "rangeline/gateway/response.hpp"
#include "rangeline/rows/result_page.hpp"

namespace rangeline::detail {

/// All of a gateway that its portions need. They may outlive it.
struct Routing : RoutesSpec {
  Registry registry;
  std::uint64_t identity = randomWord();
  std::atomic<std::uint64_t> requests = 0;
  std::atomic<std::size_t> overdueCalls = 0;  ///< of all its members, detached ones too
};

/// The error for a portion whose purviews have moved, so that it must be planned again.
inline absl::Status purviewsMoved(const PlannedPortion& portion) {
  return absl::AbortedError(fmt::format(
      "the purviews of portion {} changed under the request; try again", quote(portion.text)));
}

/// Calls `replan` while `outcome`, or that of its last call, says that purviews have moved. It
/// gives up after a few calls, since they may never stop moving.
inline absl::Status replanWhileMoved(absl::Status outcome,
                                     absl::FunctionRef<absl::Status()> replan) {
  constexpr int kMostReplans = 8;
  for (int replans = 0; needsNewPlan(outcome) && replans < kMostReplans; ++replans)
    outcome = replan();
  return outcome;
}

/// One request from its plan to its header. Thread-safe.
class Request {
 public:
  struct Served {
    Reply reply;
    std::shared_ptr<const Member> by;
  };

  Request(std::shared_ptr<Routing> routing, RequestOptions options)
      : routing_(std::move(routing)), options_(std::move(options)), number_(++routing_->requests) {
    // An odd multiplier keeps the numbers apart, and lets every bit of them decide the turn.
    turn_ = (number_ * 0x9e3779b97f4a7c15) >> 32;
    firstError_ = checkLogCorr(options_.logCorr);
    if (options_.logCorr.empty() || !firstError_.ok())
      options_.logCorr = makeLogCorr(routing_->identity, number_);
  }

  /// Another request that is made for this one, of exactly one label set.
  std::shared_ptr<Request> sibling(Labels labels) const {
    auto made = std::make_shared<Request>(routing_, options_);
    made->onlyLabels_ = std::move(labels);
    return made;
  }

  /// Counts what a sibling has left out as this request's own gaps.
  void noteGapsOf(const Request& sibling) {
    const ResponseHeader other = sibling.header(absl::OkStatus());
    const std::lock_guard lock(mutex_);
    if (other.isPartial && !std::exchange(header_.isPartial, true)) header_.ai = other.ai;
  }

  Routing& routing() const { return *routing_; }
  const RequestOptions& options() const { return options_; }
  std::size_t capBytes() const { return routing_->options.memoryBytes; }

  /// The size of a page, if the memory cap is to hold `pages` of them.
  std::size_t pageBytes(std::size_t pages) const {
    constexpr std::size_t kMostPageBytes = std::size_t{1} << 20;
    return std::min(kMostPageBytes, capBytes() / pages);
  }

  /// A name that no other call gives, on any gateway. Only the request's own thread may call it.
  std::string uniqueName() {
    return fmt::format("{:x}-{:x}-{:x}", routing_->identity, number_, ++names_);
  }

  /// The timer of one wait on the replicas. Only the request's own thread may call it.
  Timer startTimer() const { return shared_ ? *shared_ : Timer(options_.timeout); }
  /// Makes all later waits share one timer. Only the request's own thread may call it.
  void endBy(const Timer& timer) { shared_ = timer; }
  void endByTimeout() { shared_ = started_; }

  absl::StatusOr<std::vector<PlannedPortion>> plan(const Scan& scan, ShowEdge showRange) {
    if (!firstError_.ok()) return withCodes(firstError_, kBadRouting);
    const std::shared_ptr<const Topology> topology = routing_->registry.current();
    RANGELINE_DETAIL_ASSIGN(
        Plan made, Planner(*topology, scan, options_, showRange)
                       .plan(routing_->registry.partitions(), routing_->partitionOf, onlyLabels_));
    const std::lock_guard lock(mutex_);
    planned_ = topology;
    header_.portions.clear();
    for (const PlannedPortion& portion : made.portions)
      header_.portions.push_back({portion.text, {}});
    header_.isPartial |= !made.gaps.empty();
    if (!made.gaps.empty()) header_.ai = Planner::describeGaps(made.gaps);
    return std::move(made.portions);
  }

  using OnAsk = absl::FunctionRef<void(const std::shared_ptr<const Member>&)>;

  /// Tries the portion's replicas in turn. `number` is its place in the plan.
  absl::StatusOr<Served> serve(const PlannedPortion& portion, std::size_t number,
                               PortionRequest request, std::string_view preferred,
                               const Timer& timer, OnAsk onAsk) {
    Task& asked = Access::internals(request);
    const ReplicaChoice choice(*routing_->registry.current(), portion, options_,
                               asked.scan.bound.get(), turn_ + number, preferred);
    const PositionBound* bound = choice.bound().get();
    std::optional<Timer> catchUp;
    if (bound != nullptr) catchUp.emplace(bound->wait);
    asked.schemaHash = routing_->schemaHash;
    asked.logCorr = options_.logCorr;
    asked.capBytes = capBytes();
    std::vector<std::string> reasons = choice.refusals();
    absl::Status last;
    bool hasMoved = choice.order().empty() && reasons.empty();
    for (const std::shared_ptr<const Member>& member : choice.order()) {
      asked.timeout = timer.left();
      if (asked.timeout <= absl::ZeroDuration() || asked.isAbandoned()) return timedOut();
      if (!last.ok()) noteRetry(portion, reasons.back());
      // The replicas catch up side by side, so they share one wait.
      if (catchUp) {
        asked.scan.bound = std::make_shared<const PositionBound>(
            PositionBound{bound->position, std::max(catchUp->left(), absl::ZeroDuration())});
      }
      onAsk(member);
      asked.takesCopiedRuns = member->isLocal();
      absl::StatusOr<PartialResult> reply = ask(*member, portion, request);
      if (reply.ok()) return Served{std::move(Access::internals(*reply)), member};
      if (isFinal(reply.status(), asked)) return reply.status();
      hasMoved |= needsNewPlan(reply.status());
      reasons.push_back(fmt::format("{}: {}", quote(member->name), messageOf(reply.status())));
      last = last.ok() || last.code() == reply.status().code() ? reply.status()
                                                               : absl::UnavailableError("");
    }
    if (hasMoved) return purviewsMoved(portion);
    const std::string message = fmt::format("no replica could serve {}: {}",
                                            portion.text.empty() ? "the request" : portion.text,
                                            absl::StrJoin(reasons, "; "));
    // Healthy replicas may now cover the portion between them. A subscription is planned only once.
    if (asked.kind != Task::Kind::kChanges && hasChangedSincePlan(portion.shard))
      return purviewsMoved(portion);
    return last.ok() ? absl::UnavailableError(message)
                     : withCodes({last.code(), message}, codesOf(last));
  }

  /// Whether a member of that name and replica covers the portion now.
  bool stillCovers(const Member& member, const PlannedPortion& portion) const {
    const std::shared_ptr<const Topology> topology = routing_->registry.current();
    return std::ranges::any_of(topology->membersOf(portion.shard), [&](const auto& now) {
      return now->replica == member.replica && portion.isCoveredBy(*now);
    });
  }

  /// Whether the portion is held in this process, and by one replica alone.
  bool hasOnlyLocalReplica(const PlannedPortion& portion) const {
    const std::shared_ptr<const Topology> topology = routing_->registry.current();
    std::size_t covering = 0;
    for (const auto& member : topology->membersOf(portion.shard)) {
      if (portion.isCoveredBy(*member) && (++covering > 1 || !member->isLocal())) return false;
    }
    return true;
  }

  /// The members that the request's options let serve the portion now.
  Members eligibleFor(const PlannedPortion& portion) const {
    return ReplicaChoice(*routing_->registry.current(), portion, options_, nullptr, 0, {}).order();
  }

  /// Whether the request's options let the member's replica serve the portion now.
  bool mayServe(const Member& member, const PlannedPortion& portion) const {
    return std::ranges::any_of(eligibleFor(portion),
                               [&](const auto& now) { return now->replica == member.replica; });
  }

  /// Whether every replica would fail alike. One in another process refuses a task that cannot
  /// leave this one, but a local replica takes it.
  static bool isFinal(const absl::Status& failure, const Task& task) {
    return codesOf(failure).rc == kHostFailedRc ||
           (absl::IsInvalidArgument(failure) && task.canLeaveProcess());
  }

  absl::Status timedOut() const {
    return absl::DeadlineExceededError(fmt::format("the replicas did not answer within {}",
                                                   absl::FormatDuration(options_.timeout)));
  }

  void noteServed(std::size_t number, const Served& served) {
    const std::lock_guard lock(mutex_);
    if (number < header_.portions.size()) header_.portions[number].servedBy = served.by->name;
    header_.position = header_.position.mergedWith(served.reply.position);
  }

  void noteRetry(const PlannedPortion& portion, std::string_view reason) {
    {
      const std::lock_guard lock(mutex_);
      ++header_.retries;
    }
    log(LogLevel::kWarning, [&] {
      return fmt::format("retrying portion {} after {}", quote(portion.text), quote(reason));
    });
  }

  /// Brings the header's elapsed time up to now.
  void noteProgress() {
    const std::lock_guard lock(mutex_);
    header_.elapsed = started_.elapsed();
  }

  Position position() const {
    const std::lock_guard lock(mutex_);
    return header_.position;
  }

  ResponseHeader header(const absl::Status& outcome) const {
    const std::lock_guard lock(mutex_);
    ResponseHeader made = header_;
    made.logCorr = options_.logCorr;
    made.rc = codesOf(outcome).rc;
    made.ac = codesOf(outcome).ac;
    if (!outcome.ok()) made.ai = messageOf(outcome);
    return made;
  }

  void logOutcome(std::string_view what, const absl::Status& outcome) {
    noteProgress();
    log(outcome.ok() ? LogLevel::kInfo : LogLevel::kWarning, [&] {
      const ResponseHeader made = header(outcome);
      return fmt::format("{} on {}: rc {}, ac {}, ai {}, {} portions, {} retries, {}", what,
                         quote(routing_->name), made.rc, made.ac, quote(made.ai),
                         made.portions.size(), made.retries, absl::FormatDuration(made.elapsed));
    });
  }

 private:
  absl::StatusOr<PartialResult> ask(const Member& member, const PlannedPortion& portion,
                                    const PortionRequest& request) const {
    absl::StatusOr<PartialResult> result;
    const absl::Status thrown = guarded([&] {
      result = member.replica->execute(request);
      return absl::OkStatus();
    });
    // Only the gateway may say that purviews have moved, whatever codes a transport uses.
    if (!thrown.ok() || needsNewPlan(result.status()))
      result = absl::UnavailableError((thrown.ok() ? result.status() : thrown).message());
    // A host gives up a purview before it erases the rows, so this shows that they were all there.
    if (result.ok() && !stillCovers(member, portion)) result = purviewsMoved(portion);
    return result;
  }

  bool hasChangedSincePlan(const Shard& shard) const {
    const std::shared_ptr<const Topology> now = routing_->registry.current();
    const std::lock_guard lock(mutex_);
    return now->membersOf(shard) != planned_->membersOf(shard);
  }

  void log(LogLevel level, absl::FunctionRef<std::string()> message) const {
    if (routing_->options.log) routing_->options.log({level, options_.logCorr, message()});
  }

  std::shared_ptr<Routing> routing_;
  RequestOptions options_;
  std::optional<Labels> onlyLabels_;
  std::uint64_t number_;
  std::uint64_t turn_ = 0;
  std::uint64_t names_ = 0;
  absl::Status firstError_;
  Timer started_{options_.timeout};
  std::optional<Timer> shared_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Topology> planned_;
  ResponseHeader header_;
};

}  // namespace rangeline::detail
