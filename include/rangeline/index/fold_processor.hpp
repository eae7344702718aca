#pragma once

#include <memory>
#include <tuple>
#include <utility>
#include "rangeline/base/detail/access.hpp"
#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/index/detail/field_projection.hpp"

namespace rangeline {

/// Keeps totals of a mirror of `V`s in another mirror, the *target*. `foldInto` and `groupInto`
/// make one. An immutable value: pass it to `Mirror::open`. It keeps the target open.
///
/// It is stored as an index is, under the target's name, which a `Migration` uses too.
template <class V>
class [[nodiscard]] FoldProcessor {
 public:
  /// Sets the fold's version. The library cannot see that a function has changed. Raise the
  /// version, from 1, when one does.
  FoldProcessor withVersion(int version) const {
    return FoldProcessor(declaration_, groupOf_, version);
  }

 private:
  friend struct detail::Access;

  FoldProcessor(std::shared_ptr<const detail::FoldDeclaration> declaration,
                detail::FieldProjection<V> groupOf, int version)
      : declaration_(std::move(declaration)), groupOf_(std::move(groupOf)), version_(version) {}
  auto internals() const { return std::tie(declaration_, groupOf_, version_); }

  std::shared_ptr<const detail::FoldDeclaration> declaration_;
  detail::FieldProjection<V> groupOf_;  ///< absent for windows
  int version_;
};

}  // namespace rangeline
