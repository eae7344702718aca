#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/query/detail/filter/decoded_values.hpp"
#include "rangeline/query/detail/filter/typed_field.hpp"
#include "rangeline/query/detail/totals/aggregable.hpp"

// Finds where the numbers of an aggregate's projections come from: a column, or a call.

namespace rangeline::detail {

/// The column that `projection` reads, if it reads one stored numeric column and no more. Otherwise
/// the input is computed.
template <class V, NumberProjection<V> Projection>
absl::StatusOr<NumericInput> inputOf([[maybe_unused]] const ValueFormat<V>& format,
                                     [[maybe_unused]] const Projection& projection) {
  using Field = std::remove_cvref_t<std::invoke_result_t<const Projection&, const V&>>;
  using T = Measured<Projection, V>;
  constexpr std::size_t kPresenceColumns = Optional<Field> ? 1 : 0;
  constexpr bool kIsNumeric = !HostCoded<Field, ValueCodec> && !HostCoded<T, ValueCodec>;
  if constexpr (kIsNumeric && std::is_member_object_pointer_v<Projection>) {
    if (format.storesMembers()) {
      const std::size_t offset = offsetOfMember<V>(projection);
      const FieldPlace* field = format.findField(offset, sizeof(Field));
      if (field == nullptr)
        return notStored(nameOfField<V>({offset, sizeof(Field), typeName<ValueCodec, Field>()}));
      return NumericInput{kKindOf<T>, field->firstColumn + kPresenceColumns, Optional<Field>};
    }
  } else if constexpr (kIsNumeric && std::same_as<Projection, std::identity>) {
    if (format.fields().front().kinds == columnKindsOf<V>())
      return NumericInput{kKindOf<T>, kPresenceColumns, Optional<Field>};
  }
  return NumericInput{.kind = kKindOf<T>, .isComputed = true};
}

template <class V, Aggregable<V> Asked>
absl::StatusOr<TotalsPlan> planTotals(const ValueFormat<V>& format, const Asked& asked,
                                      const Grouping& grouping) {
  TotalsPlan plan{.grouping = grouping};
  absl::Status status;
  const auto add = [&](const auto& projection) {
    const absl::StatusOr<NumericInput> input = inputOf(format, projection);
    status.Update(input.status());
    return plan.add(input.value_or(NumericInput()));
  };
  Totalling<Asked, V>::forEach(asked, [&](Total::Kind kind, double q, const auto&... projections) {
    if (!(q >= 0 && q <= 1))
      status.Update(invalidArgument("a quantile must be from 0 to 1, but this one is {}", q));
    const std::array inputs{add(projections)...};
    plan.totals.push_back({kind, inputs.front(), inputs.back(), q});
  });
  RANGELINE_DETAIL_TRY(status);
  return plan;
}

/// Decodes each value once, and calls for their numbers all the projections that have no column.
template <class V, class Asked>
class CallableMeasure final : public Measure {
 public:
  /// `format` must outlive the measure.
  CallableMeasure(const ValueFormat<V>& format, Asked asked, const TotalsPlan& plan)
      : format_(&format), asked_(std::move(asked)) {
    for (const Total& total : plan.totals) {
      for (const std::size_t input : {total.input, total.weight})
        inputs_.push_back(plan.inputs[input].isComputed ? std::optional(input) : std::nullopt);
    }
  }

  absl::Status read(const Run& block, const RowMask& rows, DecodedRows* decoded,
                    std::span<Numbers> inputs) override {
    for (std::size_t n = rows.firstFrom(0); n < block.size(); n = rows.firstFrom(n + 1)) {
      if (decoded == nullptr)
        RANGELINE_DETAIL_TRY(format_->read(block.values(), block.begin + n, value_));
      const V& value = decoded == nullptr
                           ? value_
                           : static_cast<DecodedValues<V>*>(decoded)->of(block.begin + n);
      const std::optional<std::size_t>* total = inputs_.data();
      Totalling<Asked, V>::forEach(asked_, [&](Total::Kind, double, const auto&... projections) {
        const std::optional<std::size_t>* input = std::exchange(total, total + 2);
        ((*input ? measure(projections, value, inputs[**input], n) : void(), ++input), ...);
      });
    }
    return absl::OkStatus();
  }

 private:
  template <class Projection>
  static void measure(const Projection& projection, const V& value, Numbers& numbers,
                      std::size_t row) {
    using T = Measured<Projection, V>;
    const std::optional<T> number = std::invoke(projection, value);
    if (!number || std::isnan(*number)) return;
    numbers.cells[row] = std::bit_cast<std::uint64_t>(Widened<T>{*number});
    numbers.rows.add(row);
  }

  const ValueFormat<V>* format_;
  Asked asked_;
  /// For each total, its input and that of its weights, if they are computed.
  std::vector<std::optional<std::size_t>> inputs_;
  V value_{};
};

/// The measure of a plan's computed inputs, or null if it has none.
template <class V, Aggregable<V> Asked>
std::unique_ptr<Measure> makeMeasure(const ValueFormat<V>& format, Asked asked,
                                     const TotalsPlan& plan) {
  if (!plan.hasComputedInput()) return nullptr;
  return std::make_unique<CallableMeasure<V, Asked>>(format, std::move(asked), plan);
}

}  // namespace rangeline::detail
