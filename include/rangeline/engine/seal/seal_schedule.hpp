#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rangeline/engine/journal/journal.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/engine/seal/seal_step.hpp"
#include "rangeline/engine/tail/table_state.hpp"
#include "rangeline/scan/byte_range.hpp"

namespace rangeline::detail {

/// Decides which keys to seal, a little on each write.
///
/// A cursor goes through each tail in turn, in key order, so each step writes neighbouring keys,
/// and each key has waited as long as it can. When a seal pass ends, all that was journalled before
/// it began is sealed. The cursor moves when the tail is over its share of memory, or when the seal
/// pass has run long or is long in coming. A pass that starts late is hurried from its start, so
/// that its checkpoint is recent.
class SealSchedule {
 public:
  /// A record that adds to no history takes less of the tail, and half as long to replay. One that
  /// starts a history there takes over three times as long.
  SealSchedule(MemoryShares memory, bool hasHistory)
      : passBytes_(hasHistory ? memory.pass : 2 * memory.pass),
        stepBytes_(std::clamp<std::size_t>(memory.pass / 8, 1, kUsualStepBytes)),
        newKeyBytes_(hasHistory ? kNewKeyBytes : 0) {}

  std::size_t passBytes() const { return passBytes_; }

  /// Adds to the sealing that is owed. An overdue seal pass goes faster than the tail can grow, so
  /// it ends, but never all at once.
  void noteCommit(const Journal& journal, std::size_t entryBytes, std::size_t tailGrowth,
                  std::size_t newKeys) {
    journalBytes_ = journal.bytes();
    overdueAt_ -= std::min<std::uint64_t>(overdueAt_, newKeys * newKeyBytes_);
    if (journalBytes_ > overdueAt_) owedBytes_ += 4 * entryBytes + 2 * tailGrowth;
  }

  /// Whether an overdue seal pass owes a step.
  bool isDue() const { return owedBytes_ >= stepBytes_; }

  /// Chooses the next step. The cursor moves only with `finish`, so a step that fails is chosen
  /// again.
  SealStep choose(const TableState& state, const Journal& journal, std::size_t leastBytes) {
    if (!passStart_) {
      passStart_ = {journal.next(), journal.bytes(), state.commitPoint};
      if (owedBytes_ == 0) overdueAt_ = journal.bytes() + passBytes_;
      cursor_ = cursorFrom(state, 0).value_or(Cursor{0, {}, {}});
    }
    Tail rest = state.tails[cursor_.tail];
    SealStep step{Tail(rest.index())};
    step.isInTurn = true;
    if (stepKeys_ > 1) step.mostWrittenBytes = kMostWrittenBytes;
    const std::string last =
        std::min(rest.keyAfter(cursor_.next, std::max(leastBytes, stepBytes_), stepKeys_)
                     .value_or(cursor_.last),
                 cursor_.last);
    if (!rest.empty()) step.take(rest, cursor_.next, last);

    following_ = {cursor_.tail, last, cursor_.last};
    if (last == cursor_.last || !skipExtensions(following_->next))
      following_ = cursorFrom(state, cursor_.tail + 1);
    if (following_) return step;
    step.endsPass = passStart_;
    step.emptiesTails = rest.empty() && std::ranges::all_of(state.tails, [&](const Tail& tail) {
                          return &tail.index() == &rest.index() || tail.empty();
                        });
    return step;
  }

  /// Has the next step take fewer keys, since the last would have rewritten too much.
  void narrow() { stepKeys_ = std::max<std::size_t>(1, stepKeys_ / 4); }

  /// Moves the cursor past `step`, which is the last that was chosen.
  void finish(const SealStep& step) {
    if (!step.isInTurn) return;
    stepKeys_ = std::min(SealStep::kMostKeys, stepKeys_ + stepKeys_ / 4 + 1);
    owedBytes_ -= step.endsPass ? owedBytes_ : std::min(owedBytes_, step.rows.memoryBytes());
    if (following_) {
      cursor_ = *std::move(following_);
    } else {
      overdueAt_ = std::max(journalBytes_, passStart_->bytes) + passBytes_;
      passStart_.reset();
    }
  }

 private:
  static constexpr std::size_t kMostWrittenBytes = std::size_t{16} << 20;
  static constexpr std::size_t kNewKeyBytes = 128;
  static constexpr std::size_t kUsualStepBytes = std::size_t{256} << 10;

  /// The keys of one tail that the seal pass has still to seal. Any after the last came later.
  struct Cursor {
    std::size_t tail;
    std::string next;
    std::string last;
  };

  /// The start of the first tail, from that number on, that has anything.
  static std::optional<Cursor> cursorFrom(const TableState& state, std::size_t tail) {
    while (tail < state.tails.size() && state.tails[tail].empty()) ++tail;
    if (tail == state.tails.size()) return std::nullopt;
    return Cursor{tail, {}, state.tails[tail].lastKey()};
  }

  std::size_t passBytes_;
  std::size_t stepBytes_;
  std::size_t newKeyBytes_;  ///< how much journal a key that is new to the tails counts as
  std::size_t stepKeys_ = SealStep::kMostKeys;
  std::size_t owedBytes_ = 0;
  std::uint64_t journalBytes_ = 0;         ///< at the last commit
  std::uint64_t overdueAt_ = passBytes_;   ///< the journal's size past which sealing is owed
  std::optional<JournalPoint> passStart_;  ///< none between seal passes
  Cursor cursor_{};
  std::optional<Cursor> following_;  ///< where the last step that was chosen leaves the cursor
};

}  // namespace rangeline::detail
