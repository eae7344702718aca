#pragma once

#include <absl/status/statusor.h>

#include <bit>
#include <concepts>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "rangeline/query/detail/totals/aggregation.hpp"
#include "rangeline/query/summary.hpp"

// The three things that an aggregate takes: a projection, a statistic, and a list of any of them.

namespace rangeline::detail {

/// The number, without an optional around it, that `Projection` gives of a `V`.
template <class Projection, class V>
using Measured = typename WithoutOptional<
    std::remove_cvref_t<std::invoke_result_t<const Projection&, const V&>>>::type;

/// A member pointer or a callable that gives a number, or an optional one.
template <class Projection, class V>
concept NumberProjection =
    std::invocable<const Projection&, const V&> && Number<Measured<Projection, V>>;

template <Total::Kind Kind, class... Projections>
struct Statistic {
  std::tuple<Projections...> projections;
  double quantile = 0;
};

template <class... Parts>
struct ProjectionList {
  std::tuple<Parts...> parts;
};

/// Reads the results of one group, total after total.
struct GroupResults {
  Aggregation& aggregation;
  GroupNumber group;
  std::size_t total = 0;
};

/// How `Asked` is totalled over `V`s. It has:
/// - the type of its `Result`;
/// - `forEach(asked, visit)`, which calls `visit(kind, quantile, projections...)` for each total;
/// - `read(results, result)`, which takes those totals in the same order.
template <class Asked, class V>
struct Totalling {};

template <class Asked, class V>
using TotalOf = typename Totalling<Asked, V>::Result;

/// A projection, a statistic of projections, or `columns` of those, for `V`s.
template <class Asked, class V>
concept Aggregable = requires { typename TotalOf<Asked, V>; };

template <class Projection, class V>
  requires NumberProjection<Projection, V>
struct Totalling<Projection, V> {
  using Result = Summary<Measured<Projection, V>>;

  static void forEach(const Projection& projection, const auto& visit) {
    visit(Total::Kind::kSummary, 0, projection);
  }
  static absl::Status read(GroupResults& from, Result& result) {
    return Access::internals(result).take(from.aggregation.summary(from.total++, from.group));
  }
};

template <class V, Total::Kind Kind, NumberProjection<V> Projection, NumberProjection<V>... Weight>
struct Totalling<Statistic<Kind, Projection, Weight...>, V> {
  using Value = std::conditional_t<Kind == Total::Kind::kMin || Kind == Total::Kind::kMax,
                                   Measured<Projection, V>, double>;
  using Result = std::optional<Value>;

  static void forEach(const Statistic<Kind, Projection, Weight...>& asked, const auto& visit) {
    std::apply([&](const auto&... projections) { visit(Kind, asked.quantile, projections...); },
               asked.projections);
  }
  static absl::Status read(GroupResults& from, Result& result) {
    if (const auto cell = from.aggregation.statistic(from.total++, from.group))
      result = static_cast<Value>(std::bit_cast<Widened<Value>>(*cell));
    return absl::OkStatus();
  }
};

template <class V, Aggregable<V>... Parts>
struct Totalling<ProjectionList<Parts...>, V> {
  using Result = std::tuple<TotalOf<Parts, V>...>;

  static void forEach(const ProjectionList<Parts...>& asked, const auto& visit) {
    std::apply([&](const Parts&... parts) { (Totalling<Parts, V>::forEach(parts, visit), ...); },
               asked.parts);
  }
  static absl::Status read(GroupResults& from, Result& result) {
    absl::Status status;
    std::apply(
        [&](auto&... parts) { (status.Update(Totalling<Parts, V>::read(from, parts)), ...); },
        result);
    return status;
  }
};

}  // namespace rangeline::detail
