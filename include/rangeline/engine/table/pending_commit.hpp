#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/coarse_clock.hpp"
#include "rangeline/base/detail/format_version.hpp"
#include "rangeline/base/limits.hpp"
#include "rangeline/engine/table/engine.hpp"
#include "rangeline/engine/table/pending_records.hpp"

namespace rangeline::detail {

inline absl::Status checkBatchSize(std::size_t bytes) {
  if (bytes <= kMaxBatchBytes) [[likely]]
    return absl::OkStatus();
  return invalidArgument("the batch takes more than the limit of {} bytes; split it",
                         kMaxBatchBytes);
}

/// One mirror's part of a commit that is being prepared, under its `WriteLock`. Dropping it changes
/// nothing.
class PendingCommit {
 public:
  using Commits = std::span<PendingCommit* const>;

  explicit PendingCommit(Engine& engine)
      : engine_(&engine), entry_(engine.nextEntry()), records_(engine) {
    buffers().records.clear();
  }
  PendingCommit(const PendingCommit&) = delete;
  PendingCommit& operator=(const PendingCommit&) = delete;
  ~PendingCommit() {
    constexpr std::size_t kKeptBytes = std::size_t{2} << 20;
    if (buffers().capacity() > kKeptBytes) [[unlikely]]
      std::exchange(buffers(), {});
  }

  Engine& engine() const { return *engine_; }
  WriteBuffers& buffers() const { return engine_->buffers(); }
  std::size_t bytes() const { return bytes_; }

  PendingRecords& records() { return records_; }

  /// The sequence number of the last record that was added.
  std::uint64_t sequence() const { return entry_.sequenceAfter(); }

  /// Moves the position to `origin`. Returns false if the position had reached `origin` before this
  /// batch, so that its record is to be skipped.
  absl::StatusOr<bool> admit(const Origin& origin) {
    const std::optional<std::int64_t> last = entry_.offsets.find(origin.topic, origin.partition);
    if (origin.partition < 0 || origin.offset < last.value_or(0) ||
        origin.topic.size() > kMaxKeyBytes) [[unlikely]] {
      return badOrigin(origin, last);
    }
    entry_.offsets.advance(origin);
    const bool isNew = !engine_->live().state().commitPoint.offsets.includes(origin);
    isEmpty_ &= !isNew;
    return isNew;
  }

  bool hasPassed(const Origin& origin) const {
    return origin.offset >= 0 && (entry_.offsets.includes(origin) ||
                                  engine_->live().state().commitPoint.offsets.includes(origin));
  }

  /// What must be recorded of a change to `key`, for the changelog or for a subscription.
  Interest interestIn(std::string_view key) {
    const ChangeFeed& feed = *engine_->feed();
    const Interest interest = feed.hasSubscribers() ? feed.interestIn(key) : Interest();
    isWatched_ |= interest.isWatched;
    return engine_->changelog() ? Interest{true, true} : interest;
  }

  /// Numbers a record among those of its message, from 0. Call it once for each admitted record.
  std::uint64_t numberInMessage(const Origin& origin) {
    auto counted =
        std::find_if(messages_.begin(), messages_.end(), [&](const RecordOrigin& message) {
          return message.partition == origin.partition && message.topic == origin.topic;
        });
    if (counted == messages_.end()) return messages_.emplace_back(RecordOrigin::of(origin, 0)).nth;
    *counted = RecordOrigin::of(origin, counted->offset == origin.offset ? counted->nth + 1 : 0);
    return counted->nth;
  }

  void countSkipped() { ++skipped_; }
  void countBelowCutoff() { ++belowCutoff_; }
  void countLate() { ++late_; }
  void countLeap() { ++leaps_; }
  void needFormat(std::uint64_t format) { leastFormat_ = std::max(leastFormat_, format); }
  void noteRecordWithoutOrigin() { hasRecordWithoutOrigin_ = true; }

  /// Forgets the offsets of `topic`, which must outlive the commit.
  absl::Status resetTopic(std::string_view topic) {
    entry_.resetTopic = topic;
    ++entry_.writesAfter;
    isEmpty_ = false;
    return charge(topic.size());
  }

  /// Moves the offsets as `source` moves its own, so that a fold's target has those of its source.
  /// One that `lags` only forgets.
  void follow(const PendingCommit& source, bool lags) {
    if (source.entry_.resetTopic && !entry_.resetTopic)
      resetTopic(*source.entry_.resetTopic).IgnoreError();  // The source has checked its size.
    if (lags) return;
    for (const Origin& origin : source.entry_.offsets.all()) {
      entry_.offsets.advance(origin);
      isEmpty_ &= engine_->live().state().commitPoint.offsets.includes(origin);
    }
  }

  absl::Status charge(std::size_t bytes) { return checkBatchSize(bytes_ += bytes); }

  /// Adds a record to the journal entry.
  absl::Status add(const JournalRecord& record) {
    const std::size_t logged =
        record.has(JournalRecord::kIsLogged) ? record.previous.size() + record.origin.size() : 0;
    RANGELINE_DETAIL_TRY(
        charge(record.key.size() + record.row.size() + record.effects.size() + logged));
    record.appendTo(buffers().records);
    allFlags_ |= record.flags;
    ++entry_.recordCount;
    ++entry_.writesAfter;
    isEmpty_ = false;
    return absl::OkStatus();
  }

  /// Adds a write of an entry of a custom processor or a fold.
  absl::Status add(StoreWrite write) {
    RANGELINE_DETAIL_TRY(charge(write.key.size() + (write.value ? write.value->size() : 0)));
    writes_.push_back(std::move(write));
    isEmpty_ = false;
    return absl::OkStatus();
  }

  /// Writes the pending commits of one store, which are in the order of their mirrors' ids, as one
  /// batch, publishes them to readers and subscribers, and then seals what is due. A reader sees
  /// all of them or none.
  static absl::Status commitAll(Commits commits) {
    for (PendingCommit* commit : commits) RANGELINE_DETAIL_TRY(commit->makeRoom());
    RANGELINE_DETAIL_TRY(log(commits));
    publish(commits);
    notify(commits);
    for (PendingCommit* commit : commits) commit->seal();
    return absl::OkStatus();
  }

 private:
  /// Does all that may fail before the commit's one write.
  absl::Status makeRoom() {
    records_.release();
    if (isEmpty_) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(engine_->sealWhatIsOverdue());
    entry_.records = buffers().records;
    return engine_->requireFormat(std::max(leastFormat_, format()));
  }

  static absl::Status log(Commits commits) {
    StoreBatch batch;
    for (PendingCommit* commit : commits) commit->prepare(batch);
    if (batch.empty()) return absl::OkStatus();
    const std::int64_t start = coarseNanoseconds();
    absl::Status status = commits[0]->engine_->store().write(std::move(batch));
    const std::int64_t stall = coarseNanoseconds() - start;
    for (PendingCommit* commit : commits)
      commit->engine_->counters().stallNanoseconds.addInTurn(stall);
    return status;
  }

  /// All the mirrors are locked before the first changes, and until the last has.
  static void publish(Commits commits) {
    for (PendingCommit* commit : commits) {
      if (!commit->isEmpty_) commit->engine_->stage(commit->entry_);
    }
    for (PendingCommit* commit : commits) {
      if (commit->hasSubscribers()) commit->engine_->feed()->beginCommit();
      if (!commit->isEmpty_) commit->engine_->live().lock();
    }
    for (PendingCommit* commit : commits) {
      if (!commit->isEmpty_) commit->engine_->publish(commit->entry_);
    }
    for (PendingCommit* commit : commits) {
      if (!commit->isEmpty_) commit->engine_->live().unlock();
      commit->addToCounters();
    }
  }

  /// The batch is in, whatever happens here. The next write meets any error again.
  void seal() {
    if (!isEmpty_) engine_->sealWhatIsDue().IgnoreError();
    engine_->freeRetiredState();
  }

  /// The format that the store must have for the commit.
  std::uint64_t format() const {
    if ((allFlags_ & JournalRecord::kHasMoves) != 0) return kPageFormat;
    return (allFlags_ & JournalRecord::kIsRetraction) != 0 ? kTimeFormat
                                                           : Journal::formatFor(entry_);
  }

  bool hasSubscribers() const { return !isEmpty_ && engine_->feed()->hasSubscribers(); }

  void addToCounters() const {
    WriteCounters& counters = engine_->counters();
    counters.recordsSkipped.addInTurn(skipped_);
    counters.rowsBelowCutoff.addInTurn(belowCutoff_);
    counters.rowsDroppedAsLate.addInTurn(late_);
    counters.leaps.addInTurn(leaps_);
  }

  static void notify(Commits commits) {
    std::uint64_t commitOrder = 0;
    for (const PendingCommit* commit : commits) {
      if (!commit->hasSubscribers()) continue;
      if (commitOrder == 0) commitOrder = ChangeFeed::nextCommitOrder();
      Engine& engine = *commit->engine_;
      engine.feed()->endCommit(commit->isWatched_ ? &commit->entry_ : nullptr, commitOrder,
                               engine.live().state().commitPoint, engine.extent());
    }
  }

  [[gnu::cold]] static absl::Status badOrigin(const Origin& origin,
                                              std::optional<std::int64_t> last) {
    const std::string place = fmt::format("offset {} of topic {}, partition {}", origin.offset,
                                          quote(origin.topic), origin.partition);
    if (last)
      return invalidArgument("{} follows offset {}; offsets may not go down within a batch", place,
                             *last);
    return invalidArgument(
        "{} is no origin: the numbers may not be negative, nor the topic over {} bytes", place,
        kMaxKeyBytes);
  }

  void prepare(StoreBatch& batch) noexcept {
    if (isEmpty_) return;
    if (!writes_.empty()) engine_->live().pin();
    for (StoreWrite& write : writes_) batch.push_back(std::move(write));
    if (entry_.recordCount > 0) {
      if (auto timelines = engine_->timelines()->noteRecords(hasRecordWithoutOrigin_))
        batch.push_back({engine_->schema().timelinesKey(), std::move(timelines)});
    }
    engine_->prepare(entry_, batch);
  }

  Engine* engine_;
  JournalEntry entry_;
  PendingRecords records_;
  StoreBatch writes_;
  unsigned allFlags_ = 0;  ///< of its records
  std::size_t bytes_ = 0;
  std::uint64_t skipped_ = 0;
  std::uint64_t belowCutoff_ = 0;
  std::uint64_t late_ = 0;
  std::uint64_t leaps_ = 0;
  std::uint64_t leastFormat_ = kFirstFormat;
  bool isEmpty_ = true;
  bool isWatched_ = false;
  bool hasRecordWithoutOrigin_ = false;
  std::vector<RecordOrigin> messages_;  ///< the last of each partition; they point into the records
};

}  // namespace rangeline::detail
