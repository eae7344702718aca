#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/seal/seal_schedule.hpp"

namespace rangeline::detail {

/// Finds long runs of erased keys in the tail, such as a queue leaves at its head, to be sealed out
/// of turn. A walk has to step over each of them there, whereas in the store they become one gap.
class ErasedRuns {
 public:
  /// Notes one erased key in about `kLeastKeys`, with no period that a pattern of writes could
  /// match.
  void noteErase(std::string_view key) {
    constexpr std::uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;
    phase_ += kGoldenRatio;
    if (phase_ < ~std::uint64_t{0} / kLeastKeys && samples_.size() < kMostSamples)
      samples_.emplace_back(key);
  }

  /// Says that the keys noted so far have reached the tail.
  void noteCommit() {
    if (starts_.empty()) starts_.swap(samples_);
  }

  bool hasSamples() const { return !starts_.empty(); }

  /// The run around the next of those keys, or no keys if it is short. Needs `hasSamples()`.
  SealStep next(const TableState& state) {
    const std::string start = std::move(starts_.back());
    starts_.pop_back();
    Tails first(state.tail);
    first.seek(start);
    if (!isErased(first)) return {};

    // What does not fit the step, on either side, is the start of another.
    Tails key = first;
    for (std::size_t back = 0; key.previous(), isErased(key); first = key) {
      if (++back < SealStep::kMostKeys / 2) continue;
      starts_.emplace_back(key.key());
      break;
    }
    SealStep step{.isSpan = true};
    for (key = first; isErased(key) && !step.isFull(); key.next())
      step.add({key.key(), &*key.value()});
    if (isErased(key)) starts_.emplace_back(key.key());
    return step.isFull() || step.keys.size() >= kLeastKeys ? std::move(step) : SealStep();
  }

 private:
  using Tails = CowMap<Cow<KeyTail>>::Iterator;

  static constexpr std::size_t kLeastKeys = 64;
  static constexpr std::size_t kMostSamples = 256;

  static bool isErased(const Tails& key) {
    return key.valid() && key.value()->hasLatest() && key.value()->latest().empty();
  }

  std::uint64_t phase_ = 0;
  std::vector<std::string> samples_;  ///< of the commit that is being prepared
  std::vector<std::string> starts_;   ///< keys in the tail to look around
};

}  // namespace rangeline::detail
