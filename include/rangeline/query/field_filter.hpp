#pragma once

#include <fmt/format.h>
#include <span>

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/advice.hpp"
#include "rangeline/query/detail/analytics.hpp"
#include "rangeline/query/detail/filter/typed_field.hpp"

namespace rangeline {

/// A test of the fields of a `V`, for `RangeQuery::where`; see `field`. An immutable value.
///
/// Unlike a lambda it prints, decodes no row that fails, skips pages by their stored minimum and
/// maximum, and travels to replicas in other processes.
template <class V>
class [[nodiscard]] FieldFilter {
  using Op = detail::RowCondition::Op;

 public:
  /// A filter on a base class's fields is one on the derived class's.
  template <class Base>
    requires std::derived_from<V, Base>
  FieldFilter(FieldFilter<Base> filter) : condition_(std::move(filter.condition_)) {
    const V probe{};
    for (detail::FieldCondition::Term& term : condition_.terms)
      term.field.offset += detail::offsetIn(probe, static_cast<const Base&>(probe));
  }

  /// The rows that meet both.
  friend FieldFilter operator&&(FieldFilter left, const FieldFilter& right) {
    left.condition_.join(Op::kAnd, right.condition_);
    return left;
  }
  /// The rows that meet either.
  friend FieldFilter operator||(FieldFilter left, const FieldFilter& right) {
    left.condition_.join(Op::kOr, right.condition_);
    return left;
  }
  /// All the other rows, also those whose field is unset or NaN.
  friend FieldFilter operator!(FieldFilter filter) {
    filter.condition_.terms.push_back({Op::kNot});
    return filter;
  }

 private:
  friend struct detail::Access;
  template <class>
  friend class FieldFilter;

  explicit FieldFilter(detail::FieldCondition condition) : condition_(std::move(condition)) {}
  const detail::FieldCondition& internals() const { return condition_; }

  detail::FieldCondition condition_;
};

/// A member of type `T` of a `V`, to compare with a constant on its right; see `field`.
///
/// Numbers compare as the numbers they are, whatever their types. An unset optional or NaN, on
/// either side, meets no comparison, `!=` included. Only `std::nullopt` itself equals an unset
/// field, and differs from a set one.
template <class V, class T>
class [[nodiscard]] Field {
  using Comparison = detail::Comparison;

 public:
  /// The rows whose field equals `constant`.
  FieldFilter<V> operator==(const detail::ConstantFor<T> auto& constant) const {
    return compare(Comparison::kEqual, "==", constant);
  }
  /// The rows whose field is below or above `constant`.
  FieldFilter<V> operator!=(const detail::ConstantFor<T> auto& constant) const {
    return compare(Comparison::kNotEqual, "!=", constant);
  }
  /// The rows whose field is below `constant`.
  FieldFilter<V> operator<(const detail::ConstantFor<T> auto& constant) const {
    return compare(Comparison::kBelow, "<", constant);
  }
  /// The rows whose field is at most `constant`.
  FieldFilter<V> operator<=(const detail::ConstantFor<T> auto& constant) const {
    return compare(Comparison::kAtMost, "<=", constant);
  }
  /// The rows whose field is above `constant`.
  FieldFilter<V> operator>(const detail::ConstantFor<T> auto& constant) const {
    return compare(Comparison::kAbove, ">", constant);
  }
  /// The rows whose field is at least `constant`.
  FieldFilter<V> operator>=(const detail::ConstantFor<T> auto& constant) const {
    return compare(Comparison::kAtLeast, ">=", constant);
  }

  /// The rows whose field equals one of the constants in a container or other range.
  template <std::ranges::input_range Constants>
    requires detail::ConstantFor<std::ranges::range_value_t<Constants>, T>
  FieldFilter<V> in(Constants&& constants) const {
    constexpr std::size_t kShown = 10;
    std::vector<std::string> encoded;
    std::string text;
    std::size_t count = 0;
    for (const std::ranges::range_value_t<Constants>& constant : constants) {
      if (count++ < kShown) text += (count > 1 ? ", " : "") + detail::showConstant(constant);
      if (auto fitted = detail::fitConstant<detail::Bare<T>>(constant); fitted && fitted->side == 0)
        encoded.push_back(std::move(fitted->encoded));
    }
    if (count > kShown) text += fmt::format(" and {} more", count - kShown);
    return filter(detail::fieldAmong(field_.kinds, std::move(encoded)), ".in({" + text + "})");
  }
  /// The rows whose field equals one of the listed constants.
  template <detail::ConstantFor<T> Constant = T>
  FieldFilter<V> in(std::initializer_list<Constant> constants) const {
    return in(std::span(constants.begin(), constants.size()));
  }

  /// The rows whose optional field is set.
  FieldFilter<V> isSet() const
    requires(!std::same_as<T, detail::Bare<T>>)
  {
    return filter(detail::RowCondition::isSet(0), ".isSet()");
  }

  // Each likely slip is one compile error, which says what to write.

#define RANGELINE_DETAIL_REFUSE_COMPARISON(op)                                                 \
  RANGELINE_DETAIL_REFUSE(                                                                     \
      FieldFilter<V> operator op(detail::AnyArgument) const,                                   \
      "compare a field that is a number, an enum, a time, a string or an optional one with a " \
      "constant of its kind; for any other test, write where([](const K&, const V&) { ... })")
  RANGELINE_DETAIL_REFUSE_COMPARISON(==);
  RANGELINE_DETAIL_REFUSE_COMPARISON(!=);
  RANGELINE_DETAIL_REFUSE_COMPARISON(<);
  RANGELINE_DETAIL_REFUSE_COMPARISON(<=);
  RANGELINE_DETAIL_REFUSE_COMPARISON(>);
  RANGELINE_DETAIL_REFUSE_COMPARISON(>=);
#undef RANGELINE_DETAIL_REFUSE_COMPARISON

 private:
  friend struct detail::Access;

  explicit Field(T V::* member) : field_(detail::refTo(member)) {}

  template <class Constant>
  FieldFilter<V> compare(Comparison comparison, std::string_view sign,
                         const Constant& constant) const {
    const auto fitted = detail::fitConstant<detail::Bare<T>>(constant);
    detail::RowCondition test = fitted ? detail::compareField(field_.kinds, comparison, *fitted)
                                       : detail::RowCondition::never();
    if (std::same_as<Constant, std::nullopt_t> && comparison <= Comparison::kNotEqual) {
      constexpr bool kIsOptional = !std::same_as<T, detail::Bare<T>>;
      if (kIsOptional) test = detail::RowCondition::isSet(0);
      if (kIsOptional == (comparison == Comparison::kEqual))
        test.steps.push_back({detail::RowCondition::Op::kNot});
    }
    return filter(std::move(test), fmt::format(" {} {}", sign, detail::showConstant(constant)));
  }

  FieldFilter<V> filter(detail::RowCondition test, std::string text) const {
    return detail::Access::make<FieldFilter<V>>(detail::FieldCondition{
        {{.field = field_, .test = std::move(test), .text = std::move(text)}}});
  }

  detail::FieldRef field_;
};

/// Names a stored member of a value, for a filter that the engine can see into.
///
///     query.where(field(&Trade::size) >= 1000 && field(&Trade::venue).in({"X", "Y"}))
template <class V, class T>
  requires std::is_object_v<T>
Field<V, T> field(T V::* member) {
  return detail::Access::make<Field<V, T>>(member);
}

}  // namespace rangeline

/// Prints much as it is written: `size >= 1000 && venue.in({"X", "Y"})`.
template <class V>
struct fmt::formatter<rangeline::FieldFilter<V>> : rangeline::detail::TextFormatter {
  auto format(const rangeline::FieldFilter<V>& filter, auto& context) const {
    namespace detail = rangeline::detail;
    return write(detail::showCondition(detail::Access::internals(filter), detail::nameOfField<V>),
                 context);
  }
};
