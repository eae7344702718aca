#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "rangeline/gateway/detail/boundary.hpp"
#include "rangeline/gateway/map_reduce.hpp"
#include "rangeline/gateway/tiers.hpp"
#include "rangeline/mirror/mirror.hpp"

namespace rangeline {

namespace detail {
template <class K, class V, class... Apis>
std::shared_ptr<Replica> makeLocalReplica(const Mirror<K, V>& mirror,
                                          std::shared_ptr<const TierPair> tiers,
                                          const Apis&... apis) {
  [[maybe_unused]] const auto& codec = Access::internals(mirror)->definition.codec;
  std::map<std::string, MapRows> bound{
      {Access::internals(apis).signature(), Access::internals(apis).bind(codec)}...};
  return createLocalReplica(tableOf(mirror), std::move(tiers), std::move(bound));
}
}  // namespace detail

/// A replica over a mirror in this process, which it keeps open. It is alive until the store
/// closes. `apis` are those that it serves to gateways in other processes.
template <class K, class V, class... Results, class... Arguments>
std::shared_ptr<Replica> localReplica(const Mirror<K, V>& mirror,
                                      const MapReduce<K, V, Results, Arguments>&... apis) {
  return detail::makeLocalReplica(mirror, nullptr, apis...);
}

/// A replica over a pair of tiers in this process. Its purview is cut in two at their boundary, and
/// so both parts move with each roll-over. Each part is answered from one moment of both mirrors,
/// late rows included.
template <class K, class V, class R, class... Results, class... Arguments>
std::shared_ptr<Replica> localReplica(const Tiers<K, V, R>& tiers,
                                      const MapReduce<K, V, Results, Arguments>&... apis) {
  return detail::makeLocalReplica(tiers.realTime(), detail::Access::internals(tiers), apis...);
}

}  // namespace rangeline
