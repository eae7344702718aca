#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/engine/boundary/resume_point.hpp"
#include "rangeline/gateway/detail/gather/scatter.hpp"
#include "rangeline/gateway/detail/protocol/wire.hpp"

namespace rangeline::detail {

/// One shard's changes, from whichever replica can give them. A replica in this process gives a
/// live source; any other is asked for a page at a time. Either way, a token says where to go on.
class ShardChanges {
 public:
  ShardChanges(Call call, Job job) : call_(std::move(call)), job_(std::move(job)) {}

  const Job& job() const { return job_; }
  bool isComplete() const {
    return live_ ? live_->isComplete() : job_.task.stopsAtEnd && !hasMore_;
  }
  std::string token() const { return live_ ? live_->token() : job_.task.start.token; }
  Position position() const { return live_ ? live_->position() : position_; }

  /// Takes the reply to `job()`. It returns 0 bytes held, as the page's size is already bounded.
  std::size_t load(Request::Served served) {
    Reply& reply = served.reply;
    if (!servedBy_ || reply.timeline != timeline_) endSequence_ = reply.sequence;
    servedBy_ = std::move(served.by);
    job_.preferred = servedBy_->name;
    job_.task.scan.bound.reset();
    job_.task.scan.limit = call_.request->routing().options.pageRows;
    timeline_ = reply.timeline;
    position_ = std::move(reply.position);
    live_ = std::move(reply.live);
    page_ = std::move(reply.body);
    in_ = ByteReader(page_);
    endToken_ = std::move(reply.token);
    hasMore_ = reply.hasMore;
    failing_.reset();
    pause_ = Timer(call_.request->routing().options.pollInterval);
    if (page_.empty()) job_.task.start.token = endToken_;
    return 0;
  }

  absl::StatusOr<const RawChange*> peek() {
    while (true) {
      if (live_) {
        const absl::StatusOr<const RawChange*> change = live_->peek();
        if (!shouldLeave(change)) return change;
        call_.request->noteRetry(job_.portion, change.ok() ? "its replica may no longer serve"
                                                           : messageOf(change.status()));
        job_.task.start.token = std::exchange(live_, {})->token();
        job_.preferred.clear();
        hasMore_ = true;
      }
      if (!change_ && !in_.rest().empty()) RANGELINE_DETAIL_TRY(readChangeOfPage());
      if (change_) return &*change_;
      const bool isDue = failing_ || !hasMore_ ? pause_.left() <= absl::ZeroDuration() : true;
      if (isComplete() || !isDue) return nullptr;
      RANGELINE_DETAIL_TRY(fetch());
    }
  }

  void pop() {
    if (live_) return live_->pop();
    job_.task.start.token = in_.rest().empty() ? std::string_view(endToken_) : changeToken_;
    change_.reset();
  }

 private:
  /// Whether to ask for a replica afresh, given what the live source said.
  bool shouldLeave(const absl::StatusOr<const RawChange*>& change) {
    const bool failedBefore = std::exchange(hasJustFailed_, !change.ok());
    if (change.ok()) return *change == nullptr && !live_->isComplete() && !isServing();
    // A replica that stays up may be chosen again, so its lasting error must end the subscription.
    return !absl::IsResourceExhausted(change.status()) && !(failedBefore && isServing());
  }

  /// Whether `change` lies past the end at which the read stops. A current row never does: each
  /// page of those is of a later state, and all of them are owed.
  bool isPastEnd(const RawChange& change) const {
    if (!job_.task.stopsAtEnd || change.sequence <= endSequence_) return false;
    const absl::StatusOr<ResumePoint> known = ResumePoint::fromToken(token());
    return !known.ok() || !known->knownThrough;
  }

  bool isServing() const { return call_.request->mayServe(*servedBy_, job_.portion); }

  absl::Status readChangeOfPage() {
    change_ = readChange(in_);
    changeToken_ = in_.sized();
    if (!in_.ok()) return badMessage("partial result");
    if (isPastEnd(*change_)) {
      change_.reset();
      in_ = ByteReader({});
      hasMore_ = false;
    }
    return absl::OkStatus();
  }

  /// Asks for the next page. Replicas that are down or behind are no error until the timeout.
  absl::Status fetch() {
    absl::Status fetched = scatter(
        call_, std::array{&std::as_const(job_)}, call_.request->startTimer(),
        [&](std::size_t /*number*/, Request::Served served) { return load(std::move(served)); });
    if (absl::IsOutOfRange(fetched)) return resourceExhausted("overflow: {}", messageOf(fetched));
    if (!absl::IsUnavailable(fetched) && !absl::IsAborted(fetched)) return fetched;
    if (!failing_) failing_ = call_.request->startTimer();
    pause_ = Timer(call_.request->routing().options.pollInterval);
    return failing_->left() > absl::ZeroDuration() ? absl::OkStatus() : fetched;
  }

  Call call_;
  Job job_;
  std::shared_ptr<const Member> servedBy_;
  std::shared_ptr<ChangeSource> live_;
  bool hasJustFailed_ = false;
  std::uint64_t timeline_ = 0;
  std::uint64_t endSequence_ = 0;  ///< that replica's last record when it was first asked
  Position position_;

  std::string page_;
  ByteReader in_{{}};
  std::optional<RawChange> change_;
  std::string_view changeToken_;
  std::string endToken_;
  bool hasMore_ = false;

  Timer pause_{absl::ZeroDuration()};
  std::optional<Timer> failing_;
};

}  // namespace rangeline::detail
