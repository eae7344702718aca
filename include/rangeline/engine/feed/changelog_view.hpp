#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/boundary/originless_run.hpp"
#include "rangeline/engine/boundary/resume_point.hpp"
#include "rangeline/engine/feed/subscriber_queue.hpp"
#include "rangeline/engine/journal/kept_entries.hpp"

namespace rangeline::detail {

/// A mirror's changelog at one moment.
class ChangelogView {
 public:
  /// Some records, and where the reading of them ended.
  struct Stretch {
    std::string records;  ///< as in a `Segment`
    FeedPoint end;
    bool skipsPurged = false;   ///< whether it passed a record that a purge had blanked
    bool missesDelete = false;  ///< see `LostDelete`
  };

  /// `stored` must have been taken after `extent`.
  static absl::StatusOr<ChangelogView> open(std::shared_ptr<const StoreSnapshot> stored,
                                            KeySpace space, const JournalExtent& extent,
                                            const ChangelogLimits& limits) {
    RANGELINE_DETAIL_ASSIGN(const auto horizon,
                            KeptEntries(*stored, space, extent).horizon(limits));
    return ChangelogView(std::move(stored), std::move(space), extent, horizon);
  }

  /// The sequence number of the last change that is no longer kept.
  std::uint64_t horizon() const { return horizon_; }

  /// A bounded stretch of the records that `wanted` selects, after `from` and up to the sequence
  /// `until`, which must end a batch. `from` must not be before the horizon.
  absl::StatusOr<Stretch> read(const FeedPoint& from, std::uint64_t until, const Scan& wanted,
                               std::uint64_t knownPurges) const {
    constexpr std::size_t kMostExaminedBytes = std::size_t{1} << 20;
    Stretch stretch{{}, from};
    std::size_t examined = 0;
    std::uint64_t layout = 0;
    const auto keep = [&](std::uint64_t sequence, const JournalRecord& record) {
      stretch.end.sequence = sequence;
      if (!record.origin.empty()) stretch.end.origin = record.origin;
      stretch.skipsPurged |= record.has(JournalRecord::kIsRedacted);
      stretch.missesDelete |= LostDelete::isMissed(record, from.sequence, knownPurges);
      if (isWanted(record, wanted)) appendToSegment(stretch.records, sequence, layout, record);
    };
    const auto visit = [&](const JournalEntry& entry) -> absl::StatusOr<bool> {
      layout = entry.layout;
      RANGELINE_DETAIL_TRY(forEachRecord(entry, from.sequence, keep));
      examined += entry.records.size();
      return stretch.end.sequence < until && examined < kMostExaminedBytes;
    };
    RANGELINE_DETAIL_TRY(forEachEntry(from.sequence, visit));
    return stretch;
  }

  /// Whether a subscriber at `sequence` would miss a delete; see `LostDelete`.
  absl::StatusOr<bool> missesDelete(std::uint64_t sequence, std::uint64_t knownPurges) const {
    bool misses = false;
    const auto look = [&](std::uint64_t /*at*/, const JournalRecord& record) {
      misses |= LostDelete::isMissed(record, sequence, knownPurges);
    };
    const auto visit = [&](const JournalEntry& entry) -> absl::StatusOr<bool> {
      RANGELINE_DETAIL_TRY(forEachRecord(entry, sequence, look));
      return !misses;
    };
    RANGELINE_DETAIL_TRY(forEachEntry(sequence, visit));
    return misses;
  }

  /// The sequence number of the last record at or before `place`, in a mirror that has reached it
  /// and that only its partition feeds. Nothing if the records that follow it may not all be kept.
  absl::StatusOr<std::optional<std::uint64_t>> locate(const RecordOrigin& place) const {
    std::optional<std::uint64_t> found;
    if (horizon_ == 0) found = 0;
    bool isPast = false;
    const auto compare = [&](std::uint64_t sequence, const JournalRecord& record) {
      const std::optional<RecordOrigin> origin = RecordOrigin::parse(record.origin);
      if (!origin || origin->topic != place.topic || origin->partition != place.partition) return;
      isPast |= origin->isAfter(place);
      if (!isPast) found = sequence;
    };
    const auto visit = [&](const JournalEntry& entry) -> absl::StatusOr<bool> {
      // The offsets before a reset are those of another topic with the same name.
      if (entry.resetTopic == place.topic) {
        found = entry.sequenceBefore;
        isPast = false;
      }
      if (!isPast) RANGELINE_DETAIL_TRY(forEachRecord(entry, horizon_, compare));
      return true;
    };
    RANGELINE_DETAIL_TRY(forEachEntry(horizon_, visit));
    return found;
  }

  /// Whether the kept records on either side of `sequence` show that `place` is not there.
  absl::StatusOr<bool> contradicts(std::uint64_t sequence, const RecordOrigin& place) const {
    const std::uint64_t from = sequence > horizon_ ? sequence - 1 : horizon_;
    bool isContradicted = false;
    bool isDecided = false;
    const auto compare = [&](std::uint64_t at, const JournalRecord& record) {
      const std::optional<RecordOrigin> origin = RecordOrigin::parse(record.origin);
      if (isDecided || !origin || origin->topic != place.topic ||
          origin->partition != place.partition)
        return;
      isContradicted = origin->isAfter(place) != (at > sequence);
      isDecided = isContradicted || at > sequence;
    };
    const auto visit = [&](const JournalEntry& entry) -> absl::StatusOr<bool> {
      if (entry.resetTopic == place.topic) return false;
      RANGELINE_DETAIL_TRY(forEachRecord(entry, from, compare));
      return !isDecided && entry.sequenceAfter() < sequence + kMostNeighbours;
    };
    RANGELINE_DETAIL_TRY(forEachEntry(from, visit));
    return isContradicted;
  }

  /// The records that `wanted` selects, of those up to `sequence` that follow the last origin.
  absl::StatusOr<OriginlessRun> runEndingAt(std::uint64_t sequence, const Scan& wanted) const {
    const std::uint64_t from = std::max(horizon_, sequence - std::min(sequence, kMostNeighbours));
    OriginlessRun run;
    const auto add = [&](std::uint64_t at, const JournalRecord& record) {
      if (at > sequence) return;
      if (!record.origin.empty()) {
        run = {};
      } else if (isWanted(record, wanted)) {
        run.add(OriginlessRun::hashOf(record.key, record.row));
      }
    };
    const auto visit = [&](const JournalEntry& entry) -> absl::StatusOr<bool> {
      RANGELINE_DETAIL_TRY(forEachRecord(entry, from, add));
      return entry.sequenceAfter() < sequence;
    };
    RANGELINE_DETAIL_TRY(forEachEntry(from, visit));
    return run;
  }

  /// The first point from `sequence` on at which the records that `wanted` selects end with `run`,
  /// and which passes none of them that is not in it. Nothing if there is no such point.
  absl::StatusOr<std::optional<std::uint64_t>> endOfRun(std::uint64_t sequence,
                                                        const OriginlessRun& run,
                                                        const Scan& wanted) const {
    OriginlessRunFinder finder(run);
    std::uint64_t end = sequence;
    std::uint64_t passed = 0;
    bool isOver = false;
    const auto show = [&](std::uint64_t at, const JournalRecord& record) {
      if (isOver || !isWanted(record, wanted)) return;
      if (at > sequence) {
        isOver = finder.isAtEndOfRun() || !record.origin.empty() || passed++ == run.count;
        if (isOver) return;
        end = at;
      }
      if (record.origin.empty()) {
        finder.show(record.key, record.row);
      } else {
        finder = OriginlessRunFinder(run);
      }
    };
    const auto visit = [&](const JournalEntry& entry) -> absl::StatusOr<bool> {
      RANGELINE_DETAIL_TRY(forEachRecord(entry, horizon_, show));
      return !isOver;
    };
    RANGELINE_DETAIL_TRY(forEachEntry(horizon_, visit));
    return finder.isAtEndOfRun() ? std::optional(end) : std::nullopt;
  }

 private:
  /// How many records from a point a search for the nearest origin looks at.
  static constexpr std::uint64_t kMostNeighbours = 4096;

  static bool isWanted(const JournalRecord& record, const Scan& wanted) {
    return !record.has(JournalRecord::kIsRedacted) && wanted.selects(record.key);
  }

  ChangelogView(std::shared_ptr<const StoreSnapshot> stored, KeySpace space,
                const JournalExtent& extent, KeptEntries::Horizon horizon)
      : stored_(std::move(stored)),
        space_(std::move(space)),
        extent_(extent),
        horizon_(horizon.sequence) {
    extent_.oldest = horizon.entry;
  }

  /// Visits the entries that hold the records after `sequence`, while `visit` says to go on.
  absl::Status forEachEntry(
      std::uint64_t sequence,
      absl::FunctionRef<absl::StatusOr<bool>(const JournalEntry&)> visit) const {
    RANGELINE_DETAIL_ASSIGN(const std::uint64_t first,
                            KeptEntries(*stored_, space_, extent_).entryAfter(sequence));
    SpaceIterator entries(*stored_, space_);
    RANGELINE_DETAIL_TRY(entries.seek(journalKey(first)));
    while (sequence < extent_.sequence) {
      if (!entries.valid()) return damaged("the changelog");
      RANGELINE_DETAIL_ASSIGN(const JournalEntry entry, JournalEntry::parse(entries.value()));
      if (entry.sequenceBefore > sequence) return damaged("the changelog");
      sequence = std::max(sequence, entry.sequenceAfter());
      RANGELINE_DETAIL_ASSIGN(const bool goesOn, visit(entry));
      if (!goesOn) break;
      RANGELINE_DETAIL_TRY(entries.step(false));
    }
    return absl::OkStatus();
  }

  /// Visits the records of `entry` whose sequence numbers are above `after`.
  static absl::Status forEachRecord(
      const JournalEntry& entry, std::uint64_t after,
      absl::FunctionRef<void(std::uint64_t, const JournalRecord&)> visit) {
    const bool isWhole = entry.forEachRecord([&](std::uint64_t at, const JournalRecord& record) {
      if (at > after) visit(at, record);
    });
    return isWhole ? absl::OkStatus() : damaged("the changelog");
  }

  std::shared_ptr<const StoreSnapshot> stored_;
  KeySpace space_;
  JournalExtent extent_;
  std::uint64_t horizon_;
};

}  // namespace rangeline::detail
