#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/index/detail/sealer.hpp"
#include "rangeline/index/detail/table.hpp"
#include "rangeline/mirror/detail/journal.hpp"

namespace rangeline::detail {

/// The keys of one step of sealing. They point into the state that they were chosen from.
struct SealStep {
  static constexpr std::size_t kMostKeys = 2000;
  static constexpr std::size_t kMostBytes = std::size_t{2} << 20;

  std::vector<KeyToSeal> keys = {};  ///< ascending
  bool isSpan = false;  ///< whether they are all the tail's keys from the first to the last
  std::size_t bytes = 0;
  std::optional<JournalMark> endsLap = {};  ///< where the lap began, if this step ends it

  bool isFull() const { return keys.size() >= kMostKeys || bytes >= kMostBytes; }
  void add(KeyToSeal key) {
    keys.push_back(key);
    if (key.tail != nullptr) bytes += key.tail->countedBytes;
  }

  /// For `JournalEntry::sealed`.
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
/// A hand goes round the tail in key order, so each step writes neighbouring keys, and each key has
/// waited as long as it can. When a lap ends, all that was journalled before it began is sealed.
/// The hand moves when the tail is over its share of memory, or when the lap has run long.
class SealSchedule {
 public:
  explicit SealSchedule(MemoryShares memory)
      : tailBytes_(memory.tail),
        lapBytes_(memory.lap),
        stepBytes_(std::clamp<std::size_t>(memory.lap / 8, 1, kUsualStepBytes)) {}

  std::size_t lapBytes() const { return lapBytes_; }

  /// An overdue lap is sealed faster than the tail can grow, so it ends, but never all at once.
  void noteCommit(const Journal& journal, std::size_t entryBytes, std::size_t tailGrowth) {
    if (journal.bytes() - lapStart_.bytes > lapBytes_)
      owedBytes_ += 4 * entryBytes + 2 * tailGrowth;
  }

  bool isDue(const TableState& state) const {
    return state.tailBytes > tailBytes_ || owedBytes_ >= stepBytes_;
  }

  /// The hand moves only with `finish`, so a step that fails is chosen again.
  SealStep choose(const TableState& state, const Journal& journal, std::size_t leastBytes) {
    CowMap<Cow<KeyTail>>::Iterator key(state.tail);
    if (!hand_) {
      lapStart_ = {journal.next(), journal.bytes(), state.tally};
      key.seekLast();
      lapEnd_ = key.valid() ? key.key() : "";
      hand_.emplace();
    }
    SealStep step{.isSpan = true};
    for (key.seek(*hand_); key.valid() && key.key() <= lapEnd_; key.next()) {
      if (step.bytes >= std::max(leastBytes, stepBytes_) || step.isFull()) return step;
      if (const Cow<KeyTail>* later = key.peek(4)) later->prefetch();
      step.add({key.key(), &*key.value()});
    }
    step.endsLap = lapStart_;
    return step;
  }

  /// Call it before the step's keys leave the tail.
  void finish(const SealStep& step) {
    if (!step.isSpan) return;
    owedBytes_ -= step.endsLap ? owedBytes_ : std::min(owedBytes_, step.bytes);
    hand_.reset();
    if (!step.endsLap) hand_.emplace(step.keys.back().key).push_back('\0');
  }

 private:
  static constexpr std::size_t kUsualStepBytes = std::size_t{256} << 10;

  std::size_t tailBytes_;
  std::size_t lapBytes_;
  std::size_t stepBytes_;
  std::size_t owedBytes_ = 0;
  JournalMark lapStart_;
  std::string lapEnd_;
  std::optional<std::string> hand_;  ///< none between laps
};

}  // namespace rangeline::detail
