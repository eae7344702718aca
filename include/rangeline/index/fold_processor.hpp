#pragma once

#include <memory>
#include <utility>
#include "rangeline/base/detail/access.hpp"
#include "rangeline/engine/boundary/fold.hpp"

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
  FoldProcessor withVersion(int version) const { return FoldProcessor(declaration_, version); }

 private:
  friend struct detail::Access;

  FoldProcessor(std::shared_ptr<const detail::FoldDeclaration> declaration, int version)
      : declaration_(std::move(declaration)), version_(version) {}
  auto internals() const { return std::pair(declaration_, version_); }

  std::shared_ptr<const detail::FoldDeclaration> declaration_;
  int version_;
};

}  // namespace rangeline
