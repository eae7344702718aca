#pragma once

#include <string>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/codec/key_codec.hpp"
#include "rangeline/scan/index_identity.hpp"

namespace rangeline {

/// Names a range index of `V`s ordered by `R`, for a query. A `RangeIndexProcessor` is one; code
/// that only queries can make its own from the name.
template <class V, class R>
class RangeIndexRef : public detail::IndexRef {
 public:
  /// Refers to the range index of that name.
  explicit RangeIndexRef(std::string name)
      : IndexRef({detail::IndexKind::kRange, std::move(name), detail::typeName<KeyCodec, R>()}) {}
};

/// Names a secondary index, as `RangeIndexRef` does. A `SecondaryIndexProcessor` is one.
template <class V, class R>
class SecondaryIndexRef : public detail::IndexRef {
 public:
  /// Refers to the secondary index of that name.
  explicit SecondaryIndexRef(std::string name)
      : IndexRef(
            {detail::IndexKind::kSecondary, std::move(name), detail::typeName<KeyCodec, R>()}) {}
};

}  // namespace rangeline
