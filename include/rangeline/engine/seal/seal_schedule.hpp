#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rangeline/engine/journal/journal.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/engine/seal/sealer.hpp"

namespace rangeline::detail {

/// The keys of one step of sealing. They point into the state that they were chosen from.
struct SealStep {
  static constexpr std::size_t kMostKeys = 2000;
  static constexpr std::size_t kMostBytes = std::size_t{2} << 20;

  std::vector<KeyToSeal> keys = {};  ///< ascending
  bool isSpan = false;     ///< whether they are all the tail's keys from the first to the last
  bool isInTurn = false;   ///< whether the seal pass chose them
  bool isErasure = false;  ///< whether it removes rows that queries see, and so counts as a write
  std::size_t bytes = 0;
  std::optional<JournalPoint> endsPass = {};  ///< where the seal pass began, if this step ends it

  bool isFull() const { return keys.size() >= kMostKeys || bytes >= kMostBytes; }
  void add(KeyToSeal key) {
    keys.push_back(key);
    if (key.tail != nullptr) bytes += key.tail->countedBytes;
  }

  /// The keys, as `JournalEntry::sealed` holds them.
  std::string encodeSpans() const {
    std::string spans;
    for (const KeyToSeal& key : keys) {
      if (!isSpan || &key == &keys.front()) appendSized(spans, key.key);
      if (!isSpan || &key == &keys.back()) appendSized(spans, key.key);
    }
    return spans;
  }
};

/// Decides which tails to seal, a little on each write.
///
/// A cursor goes round the tail in key order, so each step writes neighbouring keys, and each key
/// has waited as long as it can. When a seal pass ends, all that was journalled before it began is
/// sealed. The cursor moves when the tail is over its share of memory, or when the seal pass has
/// run long or is long in coming. A pass that starts late is hurried from its start, so that its
/// checkpoint is recent.
class SealSchedule {
 public:
  explicit SealSchedule(MemoryShares memory)
      : passBytes_(memory.pass),
        stepBytes_(std::clamp<std::size_t>(memory.pass / 8, 1, kUsualStepBytes)) {}

  std::size_t passBytes() const { return passBytes_; }

  /// Adds to the sealing that is owed. An overdue seal pass goes faster than the tail can grow, so
  /// it ends, but never all at once.
  void noteCommit(const Journal& journal, std::size_t entryBytes, std::size_t tailGrowth) {
    journalBytes_ = journal.bytes();
    if (journalBytes_ > overdueAt_) owedBytes_ += 4 * entryBytes + 2 * tailGrowth;
  }

  /// Whether an overdue seal pass owes a step.
  bool isDue() const { return owedBytes_ >= stepBytes_; }

  /// Chooses the next step. The cursor moves only with `finish`, so a step that fails is chosen
  /// again.
  SealStep choose(const TableState& state, const Journal& journal, std::size_t leastBytes) {
    CowMap<Cow<KeyTail>>::Iterator key(state.tail);
    if (!cursor_) {
      passStart_ = {journal.next(), journal.bytes(), state.commitPoint};
      if (owedBytes_ == 0) overdueAt_ = journal.bytes() + passBytes_;
      key.seekLast();
      passEnd_ = key.valid() ? key.key() : "";
      cursor_.emplace();
    }
    SealStep step{.isSpan = true, .isInTurn = true};
    for (key.seek(*cursor_); key.valid() && key.key() <= passEnd_; key.next()) {
      if (step.bytes >= std::max(leastBytes, stepBytes_) || step.isFull()) return step;
      if (const Cow<KeyTail>* later = key.peek(4)) later->prefetch();
      step.add({key.key(), &*key.value()});
    }
    step.endsPass = passStart_;
    return step;
  }

  /// Moves the cursor past `step`. Call it before the step's keys leave the tail.
  void finish(const SealStep& step) {
    if (!step.isInTurn) return;
    owedBytes_ -= step.endsPass ? owedBytes_ : std::min(owedBytes_, step.bytes);
    cursor_.reset();
    if (step.endsPass) {
      overdueAt_ = std::max(journalBytes_, passStart_.bytes) + passBytes_;
    } else {
      cursor_.emplace(step.keys.back().key).push_back('\0');
    }
  }

 private:
  static constexpr std::size_t kUsualStepBytes = std::size_t{256} << 10;

  std::size_t passBytes_;
  std::size_t stepBytes_;
  std::size_t owedBytes_ = 0;
  std::uint64_t journalBytes_ = 0;        ///< at the last commit
  std::uint64_t overdueAt_ = passBytes_;  ///< the journal's size past which sealing is owed
  JournalPoint passStart_;
  std::string passEnd_;
  std::optional<std::string> cursor_;  ///< none between seal passes
};

}  // namespace rangeline::detail
