#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/advice.hpp"
#include "rangeline/index/detail/field_source.hpp"
#include "rangeline/query/index_ref.hpp"

namespace rangeline {

/// Orders the current values by something other than their key. An immutable value: pass it to
/// `Mirror::open`, and then to `RangeQuery::by`.
///
///     const SecondaryIndexProcessor byCity("by_city", &User::city);
///
/// Each write then reads the key's previous value, to remove its entry in the same batch.
/// `K` is the key that its source takes, or `void`.
template <class V, class R, class K = void>
class SecondaryIndexProcessor : public SecondaryIndexRef<V, R> {
 public:
  /// Indexes what `source` gives. It is a member pointer or a callable that depends on the stored
  /// fields alone. If it gives an optional, a value where that is unset is left out of this index.
  /// A callable of `(const K&, const V&)` sees the key too.
  template <class Source>
    requires(detail::SourceOf<Source, V, R> || detail::SourceWithKeyOf<Source, V, R>)
  SecondaryIndexProcessor(const std::string& name, Source source)
      : SecondaryIndexRef<V, R>(name),
        declaration_(detail::IndexKind::kSecondary, name,
                     detail::FieldSource<V>(std::move(source))) {}

  /// Sets the index's version. The library cannot see that a callable has changed. Raise the
  /// version, from 1, when it does.
  [[nodiscard]] SecondaryIndexProcessor withVersion(int version) const {
    SecondaryIndexProcessor changed = *this;
    changed.declaration_.spec.version = version;
    return changed;
  }

  RANGELINE_DETAIL_REFUSE(
      explicit SecondaryIndexProcessor(const std::string&, ...),
      "the source of a SecondaryIndexProcessor<V, R> must take a const V& and give exactly an R, "
      "or an optional R; leave out <V, R> to have them deduced");

 private:
  friend struct detail::Access;
  const detail::IndexDeclaration<V>& internals() const { return declaration_; }

  detail::IndexDeclaration<V> declaration_;
};

/// Deduces the value type and the indexed type from the source.
template <class Source>
  requires detail::KeySource<Source, detail::SubjectOf<Source>>
SecondaryIndexProcessor(const std::string&, Source)
    -> SecondaryIndexProcessor<detail::SubjectOf<Source>, detail::IndexedBy<Source>>;

/// Deduces the key type too, from a source that takes it.
template <detail::SeesKey Source>
  requires(!std::is_void_v<detail::IndexedWithKeyBy<Source>>)
SecondaryIndexProcessor(const std::string&, Source)
    -> SecondaryIndexProcessor<detail::ValueSeenBy<Source>, detail::IndexedWithKeyBy<Source>,
                               detail::KeySeenBy<Source>>;

template <>
class SecondaryIndexProcessor<detail::UnknownSubject, void>;
/// Any other source is one compile error, which says what to write.
SecondaryIndexProcessor(const std::string&, ...)
    -> SecondaryIndexProcessor<detail::UnknownSubject, void>;

}  // namespace rangeline
