#pragma once

#include <functional>
#include <tuple>
#include <utility>

#include "rangeline/query/detail/totals/aggregable.hpp"

// What an aggregate can take in place of a projection. A projection is a member pointer or a
// callable that gives a number, or an optional one; leave it out when the value is itself the
// number. Unset optionals and NaN are skipped.

namespace rangeline {

/// Statistics. Each gives an optional, which is empty if there are no numbers. None overflows.
namespace stats {

/// The least number, in the projection's own type.
template <class Projection = std::identity>
detail::Statistic<detail::Total::Kind::kMin, Projection> min(Projection projection = {}) {
  return {{std::move(projection)}};
}

/// The greatest number, in the projection's own type.
template <class Projection = std::identity>
detail::Statistic<detail::Total::Kind::kMax, Projection> max(Projection projection = {}) {
  return {{std::move(projection)}};
}

/// The mean, as a `double`.
template <class Projection = std::identity>
detail::Statistic<detail::Total::Kind::kMean, Projection> mean(Projection projection = {}) {
  return {{std::move(projection)}};
}

/// The mean, as a `double`, of the rows that have both a number and a weight. It is empty if the
/// weights add up to zero.
template <class Projection, class Weight>
detail::Statistic<detail::Total::Kind::kWeightedMean, Projection, Weight> weightedMean(
    Projection projection, Weight weight) {
  return {{std::move(projection), std::move(weight)}};
}

/// The sample variance, as a `double`. It divides by n - 1, and is empty for one number.
template <class Projection = std::identity>
detail::Statistic<detail::Total::Kind::kVariance, Projection> variance(Projection projection = {}) {
  return {{std::move(projection)}};
}

/// The exact quantile `q`, as a `double`: the number at rank (n - 1)`q`, or linear between two. It
/// holds 8 bytes for each number. A `q` outside [0, 1] is `InvalidArgument`.
template <class Projection>
detail::Statistic<detail::Total::Kind::kQuantile, Projection> quantile(Projection projection,
                                                                       double q) {
  return {{std::move(projection)}, q};
}

/// The same, where the value is itself the number.
inline detail::Statistic<detail::Total::Kind::kQuantile, std::identity> quantile(double q) {
  return quantile(std::identity(), q);
}

}  // namespace stats

/// Several projections and statistics at once. The result is a `std::tuple` of theirs, from one
/// pass. A group is present if any of them has a number.
///
///     columns(&Trade::price, &Trade::size, stats::weightedMean(&Trade::price, &Trade::size))
template <class First, class... Others>
detail::ProjectionList<First, Others...> columns(First first, Others... others) {
  return {{std::move(first), std::move(others)...}};
}

}  // namespace rangeline
