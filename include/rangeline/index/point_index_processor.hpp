#pragma once

#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/advice.hpp"
#include "rangeline/index/detail/field_projection.hpp"

namespace rangeline {

/// Keeps each key's current value: by default, the last record to arrive. Every mirror has one;
/// pass one to `Mirror::open` to configure it. An immutable value.
///
///     PointIndexProcessor<Price>().withLatestBy(&Price::timestamp)
template <class V>
class PointIndexProcessor {
 public:
  /// The record with the greatest value of `projection`, a member pointer or a callable, wins. Ties
  /// go to the later arrival, and an unset optional is least. Deleting a key also forgets that
  /// value. Each write then reads the key's previous value. A mirror that has data can gain it for
  /// a member, and keeps its current values.
  template <detail::KeyProjection<V> Projection>
  [[nodiscard]] PointIndexProcessor withLatestBy(Projection projection) const {
    PointIndexProcessor changed = *this;
    changed.declaration_.projection = detail::FieldProjection<V>(std::move(projection));
    return changed;
  }

  /// Sets the version of the `withLatestBy` callable. The library cannot see that a callable has
  /// changed. Raise the version, from 1, when it does. The stored mirror is then refused, since its
  /// current values were chosen by the old callable: replay the stream, or copy the rows, into a
  /// mirror of another name.
  [[nodiscard]] PointIndexProcessor withVersion(int version) const {
    PointIndexProcessor changed = *this;
    changed.declaration_.spec.version = version;
    return changed;
  }

  RANGELINE_DETAIL_REFUSE(
      PointIndexProcessor withLatestBy(...) const,
      "withLatestBy takes a member pointer such as &Price::timestamp, or a callable that takes one "
      "const V& and returns the value whose greatest wins");

 private:
  friend struct detail::Access;
  const detail::IndexDeclaration<V>& internals() const { return declaration_; }

  detail::IndexDeclaration<V> declaration_;
};

}  // namespace rangeline
