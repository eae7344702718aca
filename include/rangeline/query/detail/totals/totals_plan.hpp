#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/query/detail/buckets/buckets.hpp"

// What an aggregate asks for, without its types.

namespace rangeline::detail {

/// An encoded number or time, read as one number.
using Ordinal = Uint128;

/// The most groups or samples in a result.
inline constexpr std::size_t kMostGroups = 10'000'000;

/// The error for more than `kMostGroups` of `what`.
[[gnu::cold]] inline absl::Status tooMany(std::string_view what) {
  return resourceExhausted(
      "the result would have more than {} {}; use wider buckets, or ask for fewer keys or a "
      "shorter range at a time",
      kMostGroups, what);
}

[[gnu::cold]] inline absl::Status overMemoryCap(std::size_t capBytes) {
  return resourceExhausted(
      "the request needs more than its memory cap of {} bytes; narrow it, or raise "
      "GatewayOptions::memoryBytes",
      capBytes);
}

/// Where each row's number comes from.
struct NumericInput {
  ColumnKind kind = ColumnKind::kSigned;
  std::size_t column = 0;   ///< among the value's
  bool isOptional = false;  ///< if so, the column before says which rows have a number
  bool isComputed = false;  ///< if so, a `Measure` gives it, and it has no column

  static auto members(auto& self) { return std::tie(self.kind, self.column, self.isOptional); }
  friend bool operator==(const NumericInput&, const NumericInput&) = default;
};

/// One answer for each group.
struct Total {
  /// These numbers cross the wire.
  enum class Kind : std::uint8_t {
    kSummary,
    kMin,
    kMax,
    kMean,
    kWeightedMean,
    kVariance,
    kQuantile,
  };

  Kind kind = Kind::kSummary;
  std::size_t input = 0;
  std::size_t weight = 0;  ///< the input of the weights, or else `input` again
  double quantile = 0;     ///< needed only once all the numbers are together, so it is not sent

  static auto members(auto& self) { return std::tie(self.kind, self.input, self.weight); }
};

/// How rows are grouped. With neither member set, all rows are one group.
struct Grouping {
  bool byKey = false;
  std::optional<BucketRule> buckets = {};

  bool keepsEmpty() const { return buckets && buckets->keepsEmpty; }
};

struct TotalsPlan {
  std::vector<NumericInput> inputs = {};
  std::vector<Total> totals = {};
  Grouping grouping;

  /// The number of `input`. Totals of one column share it, so it is unpacked once.
  std::size_t add(const NumericInput& input) {
    for (std::size_t n = 0; n < inputs.size() && !input.isComputed; ++n) {
      if (inputs[n] == input) return n;
    }
    inputs.push_back(input);
    return inputs.size() - 1;
  }

  bool hasComputedInput() const {
    for (const NumericInput& input : inputs) {
      if (input.isComputed) return true;
    }
    return false;
  }
};

}  // namespace rangeline::detail
