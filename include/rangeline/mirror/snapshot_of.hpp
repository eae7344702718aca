#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <tuple>
#include <utility>

#include "rangeline/mirror/mirror.hpp"
#include "rangeline/mirror/snapshot.hpp"

namespace rangeline {

RANGELINE_DETAIL_BEGIN_MODE

/// Snapshots of some mirrors at one moment, so each `Batch` is in all of them or in none.
/// `InvalidArgument` if the mirrors are of different stores.
///
///     const auto [tradesNow, quotesNow] = snapshotOf(trades, quotes).value();
template <class... K, class... V>
  requires(sizeof...(K) > 0)
absl::StatusOr<std::tuple<Snapshot<K, V>...>> snapshotOf(const Mirror<K, V>&... mirrors) {
  const std::array tables{detail::Access::internals<const Reader<K, V>>(mirrors).table.get()...};
  for (const detail::TableReader* table : tables) {
    if (table->info().store == tables[0]->info().store) continue;
    return detail::invalidArgument(
        "mirrors {} and {} are in different stores, which share no moment; take a snapshot() of "
        "each",
        detail::quote(tables[0]->info().name), detail::quote(table->info().name));
  }
  auto views = detail::viewTogether(tables);
  auto view = views.begin();
  return std::tuple<Snapshot<K, V>...>{detail::Access::make<Snapshot<K, V>>(
      detail::Access::internals<const Reader<K, V>>(mirrors), std::move(*view++))...};
}

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
