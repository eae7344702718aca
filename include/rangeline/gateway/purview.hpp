#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/gateway/detail/protocol/span.hpp"
#include "rangeline/query/bound.hpp"
#include "rangeline/query/detail/narrow.hpp"
#include "rangeline/query/index_ref.hpp"

namespace rangeline {

/// Values by name, such as `{{"region", "eu"}, {"asset", "fx"}}`.
using Labels = std::map<std::string, std::string>;

namespace detail {
struct PurviewParts {
  Labels labels;
  std::optional<std::int32_t> partition;
  std::shared_ptr<const IndexIdentity> index;  ///< none if it has no span
  ByteRange span;
  absl::Status firstError;
};
}  // namespace detail

/// What a data access processor holds: some labels, a partition, and a span of one range index.
/// Those with equal purviews are replicas. An immutable value.
///
///     Purview().withLabel("region", "eu").withPartition(3).over(byTime, 100, exclusive(200))
class [[nodiscard]] Purview {
 public:
  /// The same purview, in which the label `name` has that value.
  Purview withLabel(const std::string& name, std::string value) const {
    Purview changed = *this;
    changed.parts_.labels[name] = std::move(value);
    return changed;
  }

  /// The same purview, for the keys of one partition.
  Purview withPartition(std::int32_t partition) const {
    Purview changed = *this;
    changed.parts_.partition = partition;
    return changed;
  }

  /// This purview, with only the history from `from` to `to`. Current values and other indexes are
  /// asked of the replicas whose span has no upper bound, so those must hold them for all time.
  template <class V, class R>
  Purview over(const RangeIndexRef<V, R>& index, const std::type_identity_t<Bound<R>>& from,
               const std::type_identity_t<Bound<R>>& to) const {
    Purview changed = *this;
    detail::ByteRange span;
    changed.parts_.firstError = detail::narrow(span, from, to, detail::appendKey<R>);
    changed.parts_.span = detail::canonicalSpan(std::move(span));
    changed.parts_.index = detail::identityOf(index);
    return changed;
  }

 private:
  friend struct detail::Access;
  const detail::PurviewParts& internals() const { return parts_; }

  detail::PurviewParts parts_;
};

}  // namespace rangeline
