#pragma once

#include <string>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/advice.hpp"
#include "rangeline/index/detail/field_projection.hpp"
#include "rangeline/query/index_ref.hpp"

namespace rangeline {

/// Keeps every record under (key, range value): each key's history. Late records go in their place,
/// equal ones stay in arrival order, and deleting a key keeps its history. An immutable value: pass
/// it to `Mirror::open`, and then to `RangeQuery::over`.
///
///     const RangeIndexProcessor byTime("by_time", &Price::timestamp);
///     const RangeIndexProcessor byHour("by_hour",
///                                      [](const Price& p) { return p.timestamp / 3600; });
///
/// The options are stored, and the mirror opens only with the same ones.
template <class V, class R>
class RangeIndexProcessor : public RangeIndexRef<V, R> {
 public:
  /// Indexes what `projection` gives. It is a member pointer or a callable, which must not use the
  /// mirror. If it gives an optional, a record where that is unset is left out of this index.
  template <detail::ProjectionOf<V, R> Projection>
  RangeIndexProcessor(const std::string& name, Projection projection)
      : RangeIndexRef<V, R>(name),
        declaration_(detail::IndexKind::kRange, name,
                     detail::FieldProjection<V>(std::move(projection))) {}

  /// A record replaces the older rows that have its key and range value.
  [[nodiscard]] RangeIndexProcessor withReplacement() const {
    return replacing(detail::Duplicates::kReplace, {});
  }

  /// A record replaces only the older row that also has its `id`, a member pointer or a callable.
  /// Finding that row takes time in proportion to the rows of equal key and range value.
  template <detail::KeyProjection<V> Id>
  [[nodiscard]] RangeIndexProcessor withReplacement(Id id) const {
    return replacing(detail::Duplicates::kReplaceSameId, detail::FieldProjection<V>(std::move(id)));
  }

  /// Makes each row the version of its key from its time on. A second write at one time replaces
  /// the first, the current value is the version with the greatest time, and a delete has a time
  /// too; see `Mirror::eraseAt`. A mirror has at most one such index, and then no `withLatestBy`.
  /// It does not combine with `withPurgeOnDelete` or `withReplacement(id)`.
  [[nodiscard]] RangeIndexProcessor versioned() const {
    return replacing(detail::Duplicates::kVersioned, declaration_.id);
  }

  /// Deleting a key also deletes its history.
  [[nodiscard]] RangeIndexProcessor withPurgeOnDelete() const {
    RangeIndexProcessor changed = *this;
    changed.declaration_.spec.purgeOnDelete = true;
    return changed;
  }

  /// Sets the index's version. The library cannot see that a callable has changed. Raise the
  /// version, from 1, when one does.
  [[nodiscard]] RangeIndexProcessor withVersion(int version) const {
    RangeIndexProcessor changed = *this;
    changed.declaration_.spec.version = version;
    return changed;
  }

  RANGELINE_DETAIL_REFUSE(
      explicit RangeIndexProcessor(const std::string&, ...),
      "the projection of a RangeIndexProcessor<V, R> must take a const V& and give exactly an R, "
      "or an optional R; leave out <V, R> to have them deduced");
  RANGELINE_DETAIL_REFUSE(RangeIndexProcessor withReplacement(...) const,
                          "withReplacement takes nothing, or a member pointer such as &Trade::id, "
                          "or a callable that takes a const V& and returns the id");

 private:
  friend struct detail::Access;
  const detail::IndexDeclaration<V>& internals() const { return declaration_; }

  RangeIndexProcessor replacing(detail::Duplicates duplicates,
                                detail::FieldProjection<V> id) const {
    RangeIndexProcessor changed = *this;
    // `Mirror::open` refuses a versioned index that has an id.
    if (!declaration_.spec.isVersioned()) changed.declaration_.spec.duplicates = duplicates;
    changed.declaration_.id = std::move(id);
    return changed;
  }

  detail::IndexDeclaration<V> declaration_;
};

/// Deduces the value type and the indexed type from the projection.
template <class Projection>
  requires detail::KeyProjection<Projection, detail::SubjectOf<Projection>>
RangeIndexProcessor(const std::string&, Projection)
    -> RangeIndexProcessor<detail::SubjectOf<Projection>, detail::IndexedBy<Projection>>;

template <>
class RangeIndexProcessor<detail::UnknownSubject, void>;
/// Any other projection is one compile error, which says what to write.
RangeIndexProcessor(const std::string&, ...) -> RangeIndexProcessor<detail::UnknownSubject, void>;

}  // namespace rangeline
