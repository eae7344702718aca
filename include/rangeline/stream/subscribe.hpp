#pragma once

#include <absl/status/statusor.h>

#include <type_traits>
#include <utility>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/mirror/mirror.hpp"
#include "rangeline/stream/subscribe_options.hpp"
#include "rangeline/stream/subscription.hpp"

namespace rangeline {

namespace detail {
/// Opens a subscription. With `stopsAtEnd`, it is complete at the changelog's present end.
template <class K, class V>
absl::StatusOr<Subscription<K, V>> subscribeTo(const Mirror<K, V>& mirror,
                                               const RangeQuery<K, V>& query,
                                               const SubscribeOptions& options, bool stopsAtEnd) {
  const TypedMirror<K, V>& typed = *Access::internals(mirror);
  return openSubscription<K, V>(
      mirror.name(), typed.definition.codec, query, options, stopsAtEnd,
      [&](ChangeRequest&& request) { return openChanges(*typed.table, std::move(request)); });
}
}  // namespace detail

/// Follows the current values that `query` selects by key and filter, up to its limit. With a
/// filter, a `kRemove` comes only for a value that had passed it; without, for every delete.
///
/// Starting in the past needs a `Changelog`. A token that is older than it is `OutOfRange`. A token
/// of another mirror, or of writes that this one has lost, is `FailedPrecondition`, unless one and
/// the same topic partition feeds both.
///
/// The subscription does not keep the mirror open: when the last `Mirror` handle is dropped, it
/// gives what it has and then ends in an error.
template <class K, class V>
absl::StatusOr<Subscription<K, V>> subscribe(const Mirror<K, V>& mirror,
                                             const std::type_identity_t<RangeQuery<K, V>>& query,
                                             const SubscribeOptions& options = {}) {
  return detail::subscribeTo(mirror, query, options, false);
}

}  // namespace rangeline
