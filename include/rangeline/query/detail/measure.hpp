#pragma once

#include <absl/status/status.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/rows/totals.hpp"
#include "rangeline/query/summary.hpp"

namespace rangeline::detail {

/// Takes a number from each row. Used by one thread at a time.
class Measure {
 public:
  explicit Measure(ColumnKind kind) : kind_(kind) {}
  virtual ~Measure() = default;

  ColumnKind kind() const { return kind_; }
  virtual absl::Status add(const Run& run, Totals& totals) = 0;

 private:
  ColumnKind kind_;
};

/// A numeric field of a value, as stored.
struct NumericColumn {
  ColumnKind kind = ColumnKind::kSigned;
  std::size_t index = 0;    ///< among the value's columns
  bool isOptional = false;  ///< if so, the column before says which rows have a number
};

/// Reads one column and decodes no value. A whole chunk answers from its stored totals.
class ColumnMeasure final : public Measure {
 public:
  explicit ColumnMeasure(NumericColumn column) : Measure(column.kind), column_(column) {}

  absl::Status add(const Run& run, Totals& totals) override {
    const Column* const cells = run.values() + column_.index;
    const Column* const present = column_.isOptional ? cells - 1 : nullptr;
    offerEdges(run, *cells, present, totals);
    std::size_t begin = run.begin;
    if (const std::string_view stored = run.totals != nullptr ? run.totals->of(column_.index) : "";
        !stored.empty()) {
      ByteReader in(stored);
      totals.column.merge(ColumnTotals::read(kind(), in));
      if (!in.finished()) return damaged("the totals of a chunk");
      begin += run.totals->rows;
    }
    if (begin < run.end) totals.column.addRows(*cells, present, begin, run.end);
    return absl::OkStatus();
  }

 private:
  /// Offers the run's first and last numbers to `totals`. Most runs lie between the first and last
  /// so far, and their rows need no look.
  static void offerEdges(const Run& run, const Column& cells, const Column* present,
                         Totals& totals) {
    const auto counts = [&](std::size_t row) {
      return (present == nullptr || present->word(row) != 0) &&
             totals.column.counts(cells.cell(row));
    };
    const Column& heads = run.columns[kHeadColumn];
    const RunTotals* const known = run.totals;
    if (!totals.first || (known != nullptr ? known->firstHead : heads.word(run.begin)) <=
                             totals.first->mark.place.head) {
      std::size_t first = run.begin;
      while (first < run.end && !counts(first)) ++first;
      if (first == run.end) return;
      totals.offerFirst(run.key, placeOf(run.columns, first), cells.cell(first));
    }
    if (!totals.last || (known != nullptr ? known->lastHead : heads.word(run.end - 1)) >=
                            totals.last->mark.place.head) {
      std::size_t end = run.end;
      while (end > run.begin && !counts(end - 1)) --end;
      if (end > run.begin)
        totals.offerLast(run.key, placeOf(run.columns, end - 1), cells.cell(end - 1));
    }
  }

  NumericColumn column_;
};

/// The number, without an optional around it, that `Source` gives of a `V`.
template <class Source, class V>
using Measured = typename WithoutOptional<
    std::remove_cvref_t<std::invoke_result_t<const Source&, const V&>>>::type;

/// A member pointer or a callable that gives a number, or an optional one.
template <class Source, class V>
concept NumberSource = std::invocable<const Source&, const V&> && Number<Measured<Source, V>>;

/// Decodes each value, and calls a source for its number.
template <class V, class Source>
class CallableMeasure final : public Measure {
  using T = Measured<Source, V>;

 public:
  /// `format` must outlive the measure.
  CallableMeasure(const ValueFormat<V>& format, Source source)
      : Measure(kKindOf<T>), format_(&format), source_(std::move(source)) {}

  absl::Status add(const Run& run, Totals& totals) override {
    std::optional<std::pair<std::size_t, std::uint64_t>> first;
    std::pair<std::size_t, std::uint64_t> last;
    for (std::size_t row = run.begin; row < run.end; ++row) {
      RANGELINE_DETAIL_TRY(format_->read(run.values(), row, value_));
      const std::optional<T> number = std::invoke(std::as_const(source_), std::as_const(value_));
      if (!number) continue;
      const auto cell = std::bit_cast<std::uint64_t>(Widened<T>{*number});
      if (!totals.column.counts(cell)) continue;
      totals.column.add(cell);
      last = {row, cell};
      if (!first) first = last;
    }
    if (!first) return absl::OkStatus();
    totals.offerFirst(run.key, placeOf(run.columns, first->first), first->second);
    totals.offerLast(run.key, placeOf(run.columns, last.first), last.second);
    return absl::OkStatus();
  }

 private:
  const ValueFormat<V>* format_;
  Source source_;
  V value_{};
};

/// The column that `source` reads, if it reads one stored numeric column and no more.
template <class V, NumberSource<V> Source>
std::optional<NumericColumn> findColumn([[maybe_unused]] const ValueFormat<V>& format,
                                        [[maybe_unused]] const Source& source) {
  using Field = std::remove_cvref_t<std::invoke_result_t<const Source&, const V&>>;
  using T = Measured<Source, V>;
  constexpr std::size_t kPresenceColumns = Optional<Field> ? 1 : 0;
  constexpr bool kIsNumeric = !HostCoded<Field, ValueCodec> && !HostCoded<T, ValueCodec>;
  if constexpr (kIsNumeric && std::is_member_object_pointer_v<Source>) {
    const FieldPlace* field = format.findField(offsetOfMember<V>(source), sizeof(Field));
    if (field == nullptr) return std::nullopt;
    return NumericColumn{kKindOf<T>, field->firstColumn + kPresenceColumns, Optional<Field>};
  } else if constexpr (kIsNumeric && std::same_as<Source, std::identity>) {
    if (format.fields().front().kinds != columnKindsOf<V>()) return std::nullopt;
    return NumericColumn{kKindOf<T>, kPresenceColumns, Optional<Field>};
  } else {
    return std::nullopt;
  }
}

template <class V, NumberSource<V> Source>
std::unique_ptr<Measure> makeMeasure(const ValueFormat<V>& format, Source source) {
  if (const std::optional<NumericColumn> column = findColumn(format, source))
    return std::make_unique<ColumnMeasure>(*column);
  return std::make_unique<CallableMeasure<V, Source>>(format, std::move(source));
}

}  // namespace rangeline::detail
