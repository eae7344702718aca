#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/mirror/mirror.hpp"
#include "rangeline/stream/detail/change_decoder.hpp"
#include "rangeline/stream/detail/join.hpp"
#include "rangeline/stream/detail/poller.hpp"
#include "rangeline/stream/join_options.hpp"

namespace rangeline {

/// A side that every event must have: the current values that `query` selects by key and filter.
template <class K, class V>
struct RequiredSide {
  using Key = K;     ///< the mirror's key type
  using Value = V;   ///< the mirror's value type
  using Joined = V;  ///< what an event holds for this side

  /// The mirror to follow.
  Mirror<K, V> mirror;
  /// Its keys and filter.
  RangeQuery<K, V> query = RangeQuery<K, V>::withNoBounds();
};

/// A side that is empty in an event when it has no value for the key.
template <class K, class V>
struct OptionalSide {
  using Key = K;                    ///< the mirror's key type
  using Value = V;                  ///< the mirror's value type
  using Joined = std::optional<V>;  ///< what an event holds for this side

  /// The mirror to follow.
  Mirror<K, V> mirror;
  /// Its keys and filter.
  RangeQuery<K, V> query = RangeQuery<K, V>::withNoBounds();
};

/// Deduces the side's types from its mirror.
template <class K, class V, class... Query>
RequiredSide(Mirror<K, V>, Query...) -> RequiredSide<K, V>;
/// Deduces the side's types from its mirror.
template <class K, class V, class... Query>
OptionalSide(Mirror<K, V>, Query...) -> OptionalSide<K, V>;

/// A `RequiredSide` or an `OptionalSide`.
template <class Side>
concept JoinSide =
    detail::kIsInstance<Side, RequiredSide> || detail::kIsInstance<Side, OptionalSide>;

/// One side's new value, with the other sides' values for the same key.
template <class K, class... Values>
struct JoinEvent {
  K key{};                       ///< the key that changed
  std::tuple<Values...> values;  ///< one for each side, in the order of the sides
  std::size_t side = 0;          ///< which side changed, from 0
};

/// Joins mirrors that share a key type; see `multiSubscribe`. It keeps them open. One thread at a
/// time uses it, but any thread may call `cancel`.
template <JoinSide... Sides>
class MultiSubscription {
  using K = std::common_type_t<typename Sides::Key...>;

 public:
  /// What `poll` gives.
  using Event = JoinEvent<K, typename Sides::Joined...>;

  /// As `Subscription::poll`. An event that lacks a required side is `NotFound`, naming that side.
  /// That error is of the one event: `ending()` stays empty, and the next call goes on.
  absl::StatusOr<std::optional<Event>> poll(absl::Duration timeout = absl::ZeroDuration()) {
    std::optional<Event> event(std::in_place);
    absl::Status missing;
    RANGELINE_DETAIL_ASSIGN(const bool found, poller_.poll(timeout, join_.pollTimeout(), [&] {
      return look(*event, missing, std::index_sequence_for<Sides...>());
    }));
    RANGELINE_DETAIL_TRY(missing);
    if (!found) event.reset();
    return event;
  }

  /// As `Subscription::ending`.
  std::optional<Ending> ending() const { return poller_.ending(); }
  /// As `Subscription::token`. The token fits only a join of the same sides.
  std::string token() const { return join_.token(); }
  /// As `Subscription::cancel`.
  void cancel() const { poller_.wakeup()->cancel(); }

  /// How the other sides' values have been found so far.
  JoinStats stats() const { return join_.stats(); }

 private:
  friend struct detail::Access;
  using Found = detail::Poller::Found;

  MultiSubscription(detail::Join join, detail::Poller poller, const Sides&... sides)
      : join_(std::move(join)),
        decoders_(detail::ChangeDecoder<K, typename Sides::Value>(
            detail::Access::internals(sides.mirror)->definition.codec, sides.query, false)...),
        poller_(std::move(poller)) {}

  template <std::size_t... I>
  absl::StatusOr<Found> look(Event& event, absl::Status& missing,
                             std::index_sequence<I...> /*sides*/) {
    RANGELINE_DETAIL_ASSIGN(const std::optional<detail::Join::Event> next, join_.peek());
    if (!next) return Found::kNothing;
    event.side = next->side;
    absl::StatusOr<bool> isEvent = false;
    if (next->change->isLatest)
      static_cast<void>(((I == next->side && (isEvent = fill<I>(*next, event), true)) || ...));
    RANGELINE_DETAIL_TRY(isEvent.status());
    absl::Status status;
    if (*isEvent)
      (status.Update(I == next->side ? absl::OkStatus() : fillOther<I>(*next, event, missing)),
       ...);
    RANGELINE_DETAIL_TRY(status);
    join_.pop(*next);
    return *isEvent ? Found::kItem : Found::kUnwanted;
  }

  /// Puts side `I`'s value into `event`, and says whether the side has one.
  template <std::size_t I>
  absl::StatusOr<bool> fill(const detail::Join::Event& next, Event& event) {
    using Side = std::tuple_element_t<I, std::tuple<Sides...>>;
    RANGELINE_DETAIL_ASSIGN(const std::string_view row, join_.rowOf(I, next));
    Change<K, typename Side::Value> change;
    RANGELINE_DETAIL_ASSIGN(const bool isWanted,
                            std::get<I>(decoders_).decode({next.change->key, row}, change));
    if (!isWanted || !change.value) return false;
    event.key = std::move(change.key);
    // NOLINTNEXTLINE(bugprone-optional-value-conversion): a required side is no optional
    std::get<I>(event.values) = *std::move(change.value);
    return true;
  }

  template <std::size_t I>
  absl::Status fillOther(const detail::Join::Event& next, Event& event, absl::Status& missing) {
    RANGELINE_DETAIL_ASSIGN(const bool hasValue, fill<I>(next, event));
    if (!hasValue &&
        detail::kIsInstance<std::tuple_element_t<I, std::tuple<Sides...>>, RequiredSide>) {
      missing.Update(detail::notFound("the required side {} has no value for key {}",
                                      detail::quote(join_.nameOf(I)), detail::show(event.key)));
    }
    return absl::OkStatus();
  }

  detail::Join join_;
  std::tuple<detail::ChangeDecoder<K, typename Sides::Value>...> decoders_;
  detail::Poller poller_;
};

/// Gives an event each time that a side gets a value; a delete gives none. The other sides come
/// from a cache of what the subscription has seen, as they were at that change, or else from their
/// mirrors, as they are now. A value that was deleted or replaced before the change is never
/// joined.
///
///     auto joined = multiSubscribe({}, RequiredSide{purchases}, OptionalSide{clicks});
template <JoinSide First, JoinSide... Rest>
  requires(std::same_as<typename First::Key, typename Rest::Key> && ...)
absl::StatusOr<MultiSubscription<First, Rest...>> multiSubscribe(const JoinOptions& options,
                                                                 const First& first,
                                                                 const Rest&... rest) {
  detail::Poller poller(std::make_shared<detail::Wakeup>(options.onReady), detail::kUnlimited);
  std::vector<detail::Join::Side> sides;
  const auto add = [&](const auto& side) -> absl::Status {
    const auto& typed = detail::Access::internals(side.mirror);
    RANGELINE_DETAIL_ASSIGN(
        detail::ChangeRequest request,
        detail::makeChangeRequest(side.mirror.name(), *typed->definition.codec, side.query,
                                  {.start = options.start, .queueBytes = options.queueBytes}));
    request.needsPrevious = false;
    request.wakeup = poller.wakeup();
    sides.push_back({detail::tableOf(side.mirror), std::move(request)});
    return absl::OkStatus();
  };
  absl::Status status = add(first);
  (status.Update(add(rest)), ...);
  RANGELINE_DETAIL_TRY(status);
  RANGELINE_DETAIL_ASSIGN(detail::Join join, detail::Join::open(std::move(sides), options));
  return detail::Access::make<MultiSubscription<First, Rest...>>(std::move(join), std::move(poller),
                                                                 first, rest...);
}

}  // namespace rangeline
