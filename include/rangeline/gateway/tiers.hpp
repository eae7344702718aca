#pragma once

#include <absl/status/statusor.h>
#include <fmt/format.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/mirror/mirror.hpp"

namespace rangeline {

/// A real-time mirror and a historical one, perhaps in another store, that share one range index's
/// history. All writes enter the real-time mirror, which keeps the current values, the position and
/// any other indexes. To query both as one, give `localReplica(tiers)` to a gateway.
///
/// `eraseAll` and `purge` here reach both tiers. Those of one mirror reach that mirror alone, and
/// in the real-time one are `FailedPrecondition` if they could bring back a rolled-over row.
///
/// A cheap handle that any thread may use. It keeps both mirrors open.
template <class K, class V, class R>
class Tiers {
 public:
  /// Pairs two mirrors, which must both have `index` with the same options. The first time,
  /// `historical` must be empty; from then on the two open only as this pair.
  static absl::StatusOr<Tiers> open(const Mirror<K, V>& realTime, const Mirror<K, V>& historical,
                                    const RangeIndexRef<V, R>& index) {
    auto pair = detail::openTiers(detail::tableOf(realTime), detail::tableOf(historical),
                                  *detail::identityOf(index));
    if (pair.ok()) return Tiers(realTime, historical, *std::move(pair));
    return detail::annotate(pair.status(), fmt::format("cannot use mirrors {} and {} as tiers",
                                                       detail::quote(realTime.name()),
                                                       detail::quote(historical.name())));
  }

  /// The real-time mirror, which takes all writes.
  const Mirror<K, V>& realTime() const { return realTime_; }
  /// The historical mirror, for reading, backing up and compacting. It refuses puts.
  const Mirror<K, V>& historical() const { return historical_; }

  /// Where the historical purview ends and the real-time one starts; nothing before the first
  /// roll-over.
  std::optional<R> boundary() const {
    const std::string encoded = pair_->boundary();
    R decoded{};
    if (encoded.empty() || !detail::DefaultKeyFormat<R>().read(encoded, decoded).ok())
      return std::nullopt;
    return decoded;
  }

  /// Moves the history below `boundary` to the historical mirror, and says how many rows that was.
  /// Writes and queries go on meanwhile. A row that arrives late waits in the real-time mirror,
  /// where queries find it, for the next roll-over. The boundary never moves back. After an error
  /// or a crash nothing is lost or doubled; call it again.
  absl::StatusOr<std::uint64_t> rollOver(const R& boundary) const {
    std::string encoded;
    RANGELINE_DETAIL_TRY(detail::annotate(
        detail::encodeKey(detail::DefaultKeyFormat<R>(), boundary, encoded), "the boundary"));
    return pair_->rollOver(encoded);
  }

  /// As `Mirror::eraseAll`, over the history of both tiers as one. After an error or a crash, part
  /// of the rows may be left, but none that an erased row had replaced; call it again. A roll-over
  /// waits for it. A query of any other index erases in the real-time mirror, which has them all.
  absl::StatusOr<std::uint64_t> eraseAll(const RangeQuery<K, V>& query,
                                         Spare spare = Spare::kNothing) const {
    const detail::QueryParts<K, V>& parts = detail::partsOfQuery(query);
    if (!parts.shape.index || *parts.shape.index != pair_->index())
      return realTime_.eraseAll(query, spare);
    RANGELINE_DETAIL_ASSIGN(detail::Erasure erasure,
                            detail::Access::internals(realTime_)->erasureOf(parts, spare));
    return pair_->eraseAll(std::move(erasure));
  }

  /// As `Mirror::purge`, in the historical mirror and then in the real-time one. After an error or
  /// a crash, the keys may be left in the real-time mirror alone; call it again.
  template <std::ranges::input_range Keys>
    requires std::convertible_to<std::ranges::range_reference_t<Keys>, detail::KeyArgument<K>>
  absl::Status purge(Keys&& keys) const {
    const detail::TypedMirror<K, V>& typed = *detail::Access::internals(realTime_);
    RANGELINE_DETAIL_ASSIGN(const auto encoded, typed.encodeKeys(std::forward<Keys>(keys)));
    auto realTimeCoder = typed.coder();
    auto historicalCoder = detail::Access::internals(historical_)->coder();
    return pair_->purge(realTimeCoder, historicalCoder, encoded);
  }
  /// The same, for keys in braces.
  absl::Status purge(std::initializer_list<detail::KeyArgument<K>> keys) const {
    return purge<decltype(keys)&>(keys);
  }

 private:
  friend struct detail::Access;

  Tiers(Mirror<K, V> realTime, Mirror<K, V> historical, std::shared_ptr<detail::TierPair> pair)
      : realTime_(std::move(realTime)),
        historical_(std::move(historical)),
        pair_(std::move(pair)) {}
  const std::shared_ptr<detail::TierPair>& internals() const { return pair_; }

  Mirror<K, V> realTime_;
  Mirror<K, V> historical_;
  std::shared_ptr<detail::TierPair> pair_;
};

}  // namespace rangeline
