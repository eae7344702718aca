#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/gateway/detail/gather/thread_pool.hpp"
#include "rangeline/gateway/detail/protocol/call.hpp"
#include "rangeline/gateway/detail/route/request.hpp"
#include "rangeline/query/detail/totals/totals_plan.hpp"

namespace rangeline::detail {

/// One portion's task.
struct Job {
  PlannedPortion portion;
  std::size_t number = 0;  ///< the portion's place in its plan
  Task task;
  std::string preferred;  ///< the name of the member to ask first, if any
};

/// A job that has been started, as its thread and the waiting caller share it. Thread-safe.
class Attempt {
 public:
  explicit Attempt(Job given) : job(std::move(given)) {}

  const Job job;
  TaskFlags flags;

  /// The member whose answer the attempt waits for, if any.
  std::shared_ptr<const Member> asked() const {
    const std::lock_guard lock(mutex_);
    return asked_;
  }

  /// Ends the last call to a replica. Unless `member` is null it starts another, which is overdue
  /// after `allowed`.
  void noteAsked(std::shared_ptr<const Member> member, absl::Duration allowed, Routing& routing) {
    flags.runsHostCode = false;
    const std::lock_guard lock(mutex_);
    if (std::exchange(isOverdue_, false)) {
      --*asked_->overdueCalls;
      --routing.overdueCalls;
    }
    asked_.swap(member);
    due_ = Timer(allowed);
  }

  /// Counts the call as overdue if it now is, and says whether that is new.
  bool becomesOverdue(Routing& routing) {
    const std::lock_guard lock(mutex_);
    if (!asked_ || isOverdue_ || due_.left() > absl::ZeroDuration()) return false;
    ++*asked_->overdueCalls;
    ++routing.overdueCalls;
    return isOverdue_ = true;
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Member> asked_;
  Timer due_{absl::InfiniteDuration()};
  bool isOverdue_ = false;
};

/// Runs jobs in parallel, and hands their replies to the calling thread as they come.
class Scatter {
 public:
  /// Takes a job's number and its reply, and says how many bytes the caller then holds.
  using Merge = absl::FunctionRef<absl::StatusOr<std::size_t>(std::size_t, Request::Served&&)>;

  Scatter(std::shared_ptr<Request> request, ThreadPool& pool, const Timer& timer)
      : request_(std::move(request)), pool_(&pool), timer_(timer) {}

  /// Runs `jobs` and merges each reply. After a failure it still waits for the other jobs, until
  /// the deadline, since they may be running the caller's filter.
  absl::Status run(std::vector<Job> jobs, Merge merge) && {
    const absl::Duration checkInterval = std::min(absl::Milliseconds(50), timer_.left() / 16);
    for (Job& job : jobs) start(std::move(job));
    while (!running_.empty()) {
      if (std::optional<Message> message =
              mailbox_->take(Timer(std::min(timer_.left(), checkInterval)))) {
        receive(*std::move(message), merge);
      } else if (timer_.left() > absl::ZeroDuration()) {
        for (const std::shared_ptr<Attempt>& attempt : Attempts(running_))
          restartIfStalled(attempt);
      } else {
        note(request_->timedOut());
        break;
      }
    }
    request_->noteProgress();
    return outcome_;
  }

 private:
  using Attempts = std::set<std::shared_ptr<Attempt>>;

  struct Message {
    std::shared_ptr<Attempt> from;
    absl::StatusOr<Request::Served> served;

    std::size_t bytes() const { return served.ok() ? served->reply.bytes() : 0; }
  };

  /// Carries replies from the jobs' threads to the caller, within the request's memory cap.
  class Mailbox {
   public:
    void post(Message message, std::size_t capBytes) {
      const std::lock_guard lock(mutex_);
      if (heldBytes_ + waitingBytes_ + message.bytes() > capBytes)
        message.served = overMemoryCap(capBytes);
      waitingBytes_ += message.bytes();
      messages_.push_back(std::move(message));
      posted_.notify_one();
    }

    /// The next message, or nothing once `timer` has run out.
    std::optional<Message> take(const Timer& timer) {
      std::unique_lock lock(mutex_);
      while (messages_.empty()) {
        const absl::Duration left = timer.left();
        if (left <= absl::ZeroDuration()) return std::nullopt;
        posted_.wait_for(lock, absl::ToChronoNanoseconds(left));
      }
      Message message = std::move(messages_.front());
      messages_.pop_front();
      waitingBytes_ -= message.bytes();
      return message;
    }

    absl::Status hold(const absl::StatusOr<std::size_t>& bytes, std::size_t capBytes) {
      RANGELINE_DETAIL_TRY(bytes.status());
      const std::lock_guard lock(mutex_);
      heldBytes_ = *bytes;
      return heldBytes_ > capBytes ? overMemoryCap(capBytes) : absl::OkStatus();
    }

   private:
    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<Message> messages_;
    std::size_t waitingBytes_ = 0;
    std::size_t heldBytes_ = 0;
  };

  void start(Job job) {
    if (!outcome_.ok()) return;
    const auto attempt = std::make_shared<Attempt>(std::move(job));
    note(submit([request = request_, mailbox = mailbox_, timer = timer_, attempt] {
      mailbox->post({attempt, guardedResult([&] { return serve(*request, attempt, timer); })},
                    request->capBytes());
    }));
    if (outcome_.ok()) running_.insert(attempt);
  }

  absl::Status submit(std::function<void()> work) const {
    const GatewayOptions& options = request_->routing().options;
    if (!options.run) return pool_->run(std::move(work), request_->routing().overdueCalls);
    return guarded([&] {
      options.run(std::move(work));
      return absl::OkStatus();
    });
  }

  static absl::StatusOr<Request::Served> serve(Request& request,
                                               const std::shared_ptr<Attempt>& attempt,
                                               const Timer& timer) {
    const Job& job = attempt->job;
    auto asked = Access::make<PortionRequest>(job.task);
    Access::internals(asked).flags = {attempt, &attempt->flags};
    // A call may take half of the time that is left, which leaves the rest for another replica.
    const auto onAsk = [&](const std::shared_ptr<const Member>& member) {
      attempt->noteAsked(member, timer.left() / 2, request.routing());
    };
    absl::StatusOr<Request::Served> served = guardedResult([&] {
      return request.serve(job.portion, job.number, std::move(asked), job.preferred, timer, onAsk);
    });
    onAsk(nullptr);
    return served;
  }

  void receive(Message message, Merge merge) {
    if (running_.erase(message.from) == 0) return;
    if (outcome_.ok() && message.from->flags.isAbandoned) return;
    const Attempts others = otherAttemptsAt(*message.from);
    const absl::Status& status = message.served.status();
    const bool anotherMaySucceed = !status.ok() && !others.empty() && !needsNewPlan(status) &&
                                   !Request::isFinal(status, message.from->job.task);
    if (anotherMaySucceed) return;
    for (const std::shared_ptr<Attempt>& other : others) abandon(other);
    if (!status.ok()) return note(status);
    const std::size_t number = message.from->job.number;
    request_->noteServed(number, *message.served);
    if (!outcome_.ok()) return;
    note(mailbox_->hold(guardedResult([&] { return merge(number, *std::move(message.served)); }),
                        request_->capBytes()));
  }

  /// The other attempts at the same job whose answers are still wanted.
  Attempts otherAttemptsAt(const Attempt& attempt) const {
    Attempts others;
    if (!hasRestarted_) return others;
    for (const std::shared_ptr<Attempt>& other : running_) {
      if (other.get() != &attempt && other->job.number == attempt.job.number &&
          !other->flags.isAbandoned)
        others.insert(other);
    }
    return others;
  }

  /// Stops an attempt. One that is running the caller's code is still waited for.
  void abandon(const std::shared_ptr<Attempt>& attempt) {
    attempt->flags.isAbandoned = true;
    if (!attempt->flags.runsHostCode) running_.erase(attempt);
  }

  /// Starts a job again if its replica has gone or is overdue. A machine that vanishes or hangs
  /// sends no error, so a job that waited for one would use up the time that its other replicas
  /// need. A replica that is overdue may only be slow, so its attempt goes on beside the new one,
  /// and the first answer counts.
  void restartIfStalled(const std::shared_ptr<Attempt>& attempt) {
    const Job& job = attempt->job;
    const std::shared_ptr<const Member> asked = attempt->asked();
    if (!asked || attempt->flags.runsHostCode) return;
    const bool hasGone = !request_->stillCovers(*asked, job.portion) || !asked->status().isAlive;
    if (!attempt->becomesOverdue(request_->routing()) && !hasGone) return;
    const bool isWanted = !attempt->flags.isAbandoned;
    if (hasGone || !isWanted) abandon(attempt);
    const auto isPrompt = [](const auto& member) { return *member->overdueCalls == 0; };
    const bool needsAnother =
        hasGone ? otherAttemptsAt(*attempt).empty()
                : std::ranges::any_of(request_->eligibleFor(job.portion), isPrompt);
    if (!isWanted || !needsAnother) return;
    request_->noteRetry(job.portion,
                        quote(asked->name) + (hasGone ? ": it has gone" : ": it is overdue"));
    hasRestarted_ = true;
    start(job);
  }

  /// Keeps the first failure as the outcome, and stops all jobs.
  void note(const absl::Status& status) {
    if (status.ok() || !outcome_.ok()) return;
    outcome_ = status;
    for (const std::shared_ptr<Attempt>& attempt : running_) attempt->flags.isAbandoned = true;
  }

  std::shared_ptr<Request> request_;
  ThreadPool* pool_;
  Timer timer_;
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  Attempts running_;
  bool hasRestarted_ = false;  ///< whether any job has been started twice
  absl::Status outcome_;
};

/// Whether a job waits for nothing but its store, has no other replica to turn to, and gains
/// nothing
/// from running beside the others: it is the only one, or a page of rows that no filter thins
/// out.
inline bool suitsCaller(const Request& request, const Job& job, std::size_t jobs) {
  const Task& task = job.task;
  const bool waits = task.scan.bound && task.scan.bound->wait > absl::ZeroDuration();
  return !request.routing().options.run && !task.hasHostCode() && !waits &&
         task.kind != Task::Kind::kChanges &&
         (jobs == 1 || (task.kind == Task::Kind::kRows && !task.filter.condition)) &&
         request.hasOnlyLocalReplica(job.portion);
}

inline absl::Status runHere(Request& request, const Job& job, const Timer& timer,
                            Scatter::Merge merge) {
  absl::StatusOr<Request::Served> served =
      request.serve(job.portion, job.number, Access::make<PortionRequest>(job.task), job.preferred,
                    timer, [](const auto& /*member*/) {});
  if (!served.ok())
    return timer.left() > absl::ZeroDuration() ? served.status() : request.timedOut();
  request.noteServed(job.number, *served);
  const std::size_t replyBytes = served->reply.bytes();
  RANGELINE_DETAIL_ASSIGN(const std::size_t held, merge(job.number, *std::move(served)));
  return std::max(held, replyBytes) > request.capBytes() ? overMemoryCap(request.capBytes())
                                                         : absl::OkStatus();
}

/// Runs the jobs of a call, and hands each answer to `merge`.
inline absl::Status scatter(const Call& call, std::span<const Job* const> jobs, const Timer& timer,
                            Scatter::Merge merge) {
  const auto isQuick = [&](const Job* job) {
    return suitsCaller(*call.request, *job, jobs.size());
  };
  if (!std::ranges::all_of(jobs, isQuick)) {
    std::vector<Job> copies;
    copies.reserve(jobs.size());
    for (const Job* job : jobs) copies.push_back(*job);
    return Scatter(call.request, *call.pool, timer).run(std::move(copies), merge);
  }
  absl::Status status;
  for (const Job* job : jobs) {
    if (status.ok()) status = guarded([&] { return runHere(*call.request, *job, timer, merge); });
  }
  return status;
}

inline absl::Status scatter(const Call& call, const std::vector<Job>& jobs, const Timer& timer,
                            Scatter::Merge merge) {
  std::vector<const Job*> each;
  each.reserve(jobs.size());
  for (const Job& job : jobs) each.push_back(&job);
  return scatter(call, each, timer, merge);
}

}  // namespace rangeline::detail
