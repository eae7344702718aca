#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>

#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/query/detail/arguments.hpp"
#include "rangeline/query/detail/buckets/buckets.hpp"
#include "rangeline/query/detail/given_range.hpp"
#include "rangeline/query/detail/narrow.hpp"

// The range values that a host passes to a mirror, and gets from it, apart from any row.

namespace rangeline::detail {

template <class R>
absl::StatusOr<std::string> encodeTime(const IndexIdentity& index, const KeyArgument<R>& time) {
  const R* exact = exactKey<R>(time);
  std::string encoded;
  absl::Status status = exact == nullptr ? invalidArgument("the time does not fit its type")
                                         : appendKey(*exact, encoded);
  if (status.ok()) status = checkKeySize(encoded.size());
  if (!status.ok()) return annotate(status, "index " + quote(index.name));
  return encoded;
}

/// The value at an edge, or nothing if that is empty.
template <class R>
absl::StatusOr<std::optional<R>> decodeTime(const absl::StatusOr<std::string>& edge) {
  RANGELINE_DETAIL_TRY(edge.status());
  if (edge->empty()) return std::optional<R>();
  std::optional<R> value = valueAtEdge<R>(*edge);
  if (value) return value;
  return failedPrecondition("the cutoff, {}, lies between two values of its type", quote(*edge));
}

/// See `Cutoff::magnitudeOf`.
template <class R>
double magnitudeOf([[maybe_unused]] std::string_view edge) {
  if constexpr (Measurable<R>) {
    const std::optional<R> value = valueAtEdge<R>(edge);
    if (!value || *value < R()) return 0;
    const Quantity count = Quantity::of(*value);
    return (count.isReal ? count.real : static_cast<double>(count.integer)) *
           static_cast<double>(count.unit.numerator) / static_cast<double>(count.unit.denominator);
  } else {
    return 0;
  }
}

template <class R>
absl::StatusOr<Cutoff> encodeCutoff(const IndexIdentity& index, const Bound<R>& bound) {
  Cutoff cutoff{{}, magnitudeOf<R>};
  RANGELINE_DETAIL_TRY(annotate(narrowEnd(cutoff.kept, End::kLower, bound, appendKey<R>),
                                "the cutoff of index " + quote(index.name)));
  return cutoff;
}

}  // namespace rangeline::detail
