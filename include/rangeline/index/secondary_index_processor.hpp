#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/advice.hpp"
#include "rangeline/index/detail/field_projection.hpp"
#include "rangeline/query/index_ref.hpp"

namespace rangeline {

/// Orders the current values by something other than their key. An immutable value: pass it to
/// `Mirror::open`, and then to `RangeQuery::by`.
///
///     const SecondaryIndexProcessor byCity("by_city", &User::city);
///
/// Each write then reads the key's previous value, to remove its entry in the same batch.
/// `K` is the key that its projection takes, or `void`.
template <class V, class R, class K = void>
class SecondaryIndexProcessor : public SecondaryIndexRef<V, R> {
 public:
  /// Indexes what `projection` gives. It is a member pointer or a callable that depends on the
  /// stored fields alone. If it gives an optional, a value where that is unset is left out of this
  /// index. A callable of `(const K&, const V&)` sees the key too.
  template <class Projection>
    requires(detail::ProjectionOf<Projection, V, R> ||
             detail::ProjectionWithKeyOf<Projection, V, R>)
  SecondaryIndexProcessor(const std::string& name, Projection projection)
      : SecondaryIndexRef<V, R>(name),
        declaration_(detail::IndexKind::kSecondary, name,
                     detail::FieldProjection<V>(std::move(projection))) {}

  /// Sets the index's version. The library cannot see that a callable has changed. Raise the
  /// version, from 1, when it does.
  [[nodiscard]] SecondaryIndexProcessor withVersion(int version) const {
    SecondaryIndexProcessor changed = *this;
    changed.declaration_.spec.version = version;
    return changed;
  }

  RANGELINE_DETAIL_REFUSE(
      explicit SecondaryIndexProcessor(const std::string&, ...),
      "the projection of a SecondaryIndexProcessor<V, R> must take a const V& and give exactly an "
      "R, or an optional R; leave out <V, R> to have them deduced");

 private:
  friend struct detail::Access;
  const detail::IndexDeclaration<V>& internals() const { return declaration_; }

  detail::IndexDeclaration<V> declaration_;
};

/// Deduces the value type and the indexed type from the projection.
template <class Projection>
  requires detail::KeyProjection<Projection, detail::SubjectOf<Projection>>
SecondaryIndexProcessor(const std::string&, Projection)
    -> SecondaryIndexProcessor<detail::SubjectOf<Projection>, detail::IndexedBy<Projection>>;

/// Deduces the key type too, from a projection that takes it.
template <detail::SeesKey Projection>
  requires(!std::is_void_v<detail::IndexedWithKeyBy<Projection>>)
SecondaryIndexProcessor(const std::string&, Projection)
    -> SecondaryIndexProcessor<detail::ValueSeenBy<Projection>,
                               detail::IndexedWithKeyBy<Projection>, detail::KeySeenBy<Projection>>;

template <>
class SecondaryIndexProcessor<detail::UnknownSubject, void>;
/// Any other projection is one compile error, which says what to write.
SecondaryIndexProcessor(const std::string&, ...)
    -> SecondaryIndexProcessor<detail::UnknownSubject, void>;

}  // namespace rangeline
