#pragma once

#include <functional>
#include <tuple>
#include <utility>

#include "rangeline/query/detail/totals/sources.hpp"

// What an aggregate can take in place of a source. A source is a member pointer or a callable that
// gives a number, or an optional one; leave it out when the value is itself the number. Unset
// optionals and NaN are skipped.

namespace rangeline {

/// Statistics. Each gives an optional, which is empty if there are no numbers. None overflows.
namespace stats {

/// The least number, in the source's own type.
template <class Source = std::identity>
detail::Statistic<detail::Total::Kind::kMin, Source> min(Source source = {}) {
  return {{std::move(source)}};
}

/// The greatest number, in the source's own type.
template <class Source = std::identity>
detail::Statistic<detail::Total::Kind::kMax, Source> max(Source source = {}) {
  return {{std::move(source)}};
}

/// The mean, as a `double`.
template <class Source = std::identity>
detail::Statistic<detail::Total::Kind::kMean, Source> mean(Source source = {}) {
  return {{std::move(source)}};
}

/// The mean, as a `double`, of the rows that have both a number and a weight. It is empty if the
/// weights add up to zero.
template <class Source, class Weight>
detail::Statistic<detail::Total::Kind::kWeightedMean, Source, Weight> weightedMean(Source source,
                                                                                   Weight weight) {
  return {{std::move(source), std::move(weight)}};
}

/// The sample variance, as a `double`. It divides by n - 1, and is empty for one number.
template <class Source = std::identity>
detail::Statistic<detail::Total::Kind::kVariance, Source> variance(Source source = {}) {
  return {{std::move(source)}};
}

/// The exact quantile `q`, as a `double`: the number at rank (n - 1)`q`, or linear between two. It
/// holds 8 bytes for each number. A `q` outside [0, 1] is `InvalidArgument`.
template <class Source>
detail::Statistic<detail::Total::Kind::kQuantile, Source> quantile(Source source, double q) {
  return {{std::move(source)}, q};
}

/// The same, where the value is itself the number.
inline detail::Statistic<detail::Total::Kind::kQuantile, std::identity> quantile(double q) {
  return quantile(std::identity(), q);
}

}  // namespace stats

/// Several sources and statistics at once. The result is a `std::tuple` of theirs, from one pass. A
/// group is present if any of them has a number.
///
///     columns(&Trade::price, &Trade::size, stats::weightedMean(&Trade::price, &Trade::size))
template <class First, class... Others>
detail::SourceList<First, Others...> columns(First first, Others... others) {
  return {{std::move(first), std::move(others)...}};
}

}  // namespace rangeline
